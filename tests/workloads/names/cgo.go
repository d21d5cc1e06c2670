// Spins in C that Go calls, in Go, and on the runtime's own stack.
package main

// static volatile long heat;
// __attribute__((noinline)) void bake_in_c(void) { for (long i = 0; i < 60000000; i++) heat += i; }
import "C"

import "runtime"

var heat int

//go:noinline
func bakeInGo() {
	for i := 0; i < 100000000; i++ {
		heat += i
	}
}

//go:noinline
func count() {
	var stats runtime.MemStats
	for i := 0; i < 10000; i++ {
		runtime.ReadMemStats(&stats)
	}
}

func main() {
	C.bake_in_c()
	bakeInGo()
	count()
}
