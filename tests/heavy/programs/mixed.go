// Work in Go and in C, and a loop that only the runtime's own SIGURG can preempt.
package main

/*
static __attribute__((noinline)) unsigned long churn_in_c(unsigned long x) {
    for (int i = 0; i < 50000000; i++) x = (x ^ x >> 7) * 31 + 1;
    return x;
}
*/
import "C"

import (
	"fmt"
	"runtime"
)

//go:noinline
func churnInGo(x uint64) uint64 {
	for i := 0; i < 50000000; i++ {
		x = (x^x>>7)*31 + 1
	}
	return x
}

func work(seed uint64, results chan<- uint64) {
	results <- uint64(C.churn_in_c(C.ulong(churnInGo(seed))))
}

func main() {
	results := make(chan uint64)
	for seed := uint64(0); seed < 4; seed++ {
		go work(seed, results)
	}
	fmt.Println(<-results + <-results + <-results + <-results)

	started := make(chan bool)
	go func() {
		close(started)
		for {
		}
	}()
	<-started
	runtime.GC()
}
