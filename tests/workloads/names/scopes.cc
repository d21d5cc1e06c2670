// Inlined functions to which GCC gives no linkage name.
#include "../burn.h"

#define INLINE __attribute__((always_inline))

namespace
{
struct Reader {
	INLINE void run()
	{
		burn_ms(30);
	}
};

struct Writer {
	INLINE void run()
	{
		burn_ms(31);
	}
};
} // namespace

namespace shop
{
ALWAYS_INLINE void sweep()
{
	burn_ms(32);
}
} // namespace shop

int main()
{
	Reader().run();
	Writer().run();
	shop::sweep();
	[]() INLINE { burn_ms(33); }(); // first lambda
	{
		auto second = [](auto ms) INLINE { burn_ms(ms); }; // second lambda
		second(34);
	}
}
