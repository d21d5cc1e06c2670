// One definition of each kind of name, each dear enough to compile that a probe finds it. A
// function must outlast the pause between two readings, which grows as a recording goes on.
#define TWICE(code) code code
#define TIMES_16(code) TWICE(TWICE(TWICE(TWICE(code))))
#define WORK TWICE(TWICE(TIMES_16(TIMES_16(if (cells[1] > 1) cells[2] += cells[3];))))

extern volatile int cells[4];

namespace shop
{
template <int First, int Count> struct Shelf {
	enum { size = Shelf<First, Count / 2>::size + Shelf<First + Count / 2, Count / 2>::size };
};

template <int First> struct Shelf<First, 1> {
	enum { size = 1 };
};

int shelves = Shelf<0, 2048>::size;

template <int First, int Count> struct Clerk {
	static void count()
	{
		Clerk<First, Count / 2>::count();
		Clerk<First + Count / 2, Count / 2>::count();
	}
};

template <int First> struct Clerk<First, 1> {
	static void count()
	{
	}
};

struct Till {
	Till();
	bool operator<(const Till &other) const;
	template <typename Coin> __attribute__((noinline)) static void take(Coin)
	{
		WORK
	}
};

Till::Till()
{
	WORK
}

bool Till::operator<(const Till &) const
{
	WORK return true;
}

namespace
{
__attribute__((noinline)) void sweep()
{
	WORK
}
} // namespace

void open()
{
	[]() __attribute__((noinline)){ WORK }();
	sweep();
	Till::take('c');
#ifndef WITHOUT_CLERKS
	Clerk<0, 1024>::count();
#endif
}
} // namespace shop
