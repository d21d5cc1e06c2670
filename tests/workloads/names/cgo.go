// Spins in C that Go calls, in Go, and on the runtime's own stack.
package main

// #cgo CFLAGS: -O2 -fomit-frame-pointer
// #include <stdlib.h>
// static volatile long heat;
// static int compare(const void *a, const void *b) { return *(char *)a - *(char *)b; }
// void sort_in_c(void) { static char all[4096]; for (int i = 0; i < 1000; i++) qsort(all, 4096, 1, compare); }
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
	C.sort_in_c()
	bakeInGo()
	count()
}
