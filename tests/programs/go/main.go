// Work whose stacks, shares and counts are known. It builds with Go 1.18, for wasip1 and for js.
package main

import (
	"os"
	"runtime"
	"strconv"
)

var sink uint32

//go:noinline
func spin(n int) {
	x := sink
	for i := 0; i < n; i++ {
		x = (x ^ x>>7) * 1664525
	}
	sink = x + 1
}

// Its stack has to grow, and it is resumed before it works.
//
//go:noinline
func descend(depth, n int) int {
	var frame [64]int
	if depth == 0 {
		runtime.Gosched()
		spin(n)
		return 0
	}
	frame[depth%64] = depth
	return descend(depth-1, n) + frame[n%64]
}

//go:noinline
func shared(times int) {
	for i := 0; i < times; i++ {
		descend(20, 300000)
	}
}

//go:noinline
func threeQuarters() { shared(3) }

//go:noinline
func quarter() { shared(1) }

func split(rounds int) {
	for i := 0; i < rounds; i++ {
		threeQuarters() // long call
		quarter()       // short call
	}
}

//go:noinline
func loops(n int) {
	x := uint64(sink) + 1
	for i := 0; i < 3*n; i, x = i+1, ((x*x+7)*(x+3)*x*x+1)*x*x*x*x*x*x*x+uint64(i) { // long loop
	}
	for i := 0; i < n; i, x = i+1, ((x*x+7)*(x+3)*x*x+1)*x*x*x*x*x*x*x+uint64(i) { // short loop
	}
	sink = uint32(x)
}

var printed = map[string]bool{}

// Prints its callers as Go sees them, and then works under them.
//
//go:noinline
func here(n int) {
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	trace := ""
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		trace += frame.Function + " " + frame.File + ":" + strconv.Itoa(frame.Line) + ";"
	}
	if !printed[trace] {
		printed[trace] = true
		println(trace)
	}
	runtime.Gosched()
	spin(n)
}

func inner(n int) { here(n) }

func outer(n int) { inner(n) }

type worker interface{ work(n int) }

type counter struct{ total int }

//go:noinline
func (c *counter) work(n int) {
	c.total++
	here(n)
}

var anyWorker worker = &counter{}

//go:noinline
func recursive(depth, n int) {
	if depth == 0 {
		here(n)
		return
	}
	recursive(depth-1, n)
}

//go:noinline
func failing(target *counter, n int) {
	defer func() {
		recover()
		here(n)
	}()
	target.total++
}

//go:noinline
func traces(n int) {
	here(n)
	outer(n)
	anyWorker.work(n)
	recursive(3, n)
	failing(nil, n)
	done := make(chan bool)
	go func() {
		inner(n)
		done <- true
	}()
	<-done
	defer func() { outer(n) }()
}

//go:noinline
func classify(n int) int {
	if n%4 == 0 { // tested
		return leaf(n) // every fourth
	}
	if n < 0 { // never true
		return leaf(-n) // never
	}
	return 0
}

//go:noinline
func leaf(n int) int { return n + 1 }

//go:noinline
func consume(numbers chan int, done chan bool) {
	for n := range numbers {
		classify(n) // each number
	}
	descend(500, 1)
	done <- true
}

func counts(goroutines int) {
	numbers, done := make(chan int), make(chan bool)
	for i := 0; i < goroutines; i++ {
		go func() { consume(numbers, done) }()
	}
	for n := 0; n < 1000; n++ {
		numbers <- n // each send
	}
	close(numbers)
	for i := 0; i < goroutines; i++ {
		<-done
	}
	runtime.GC()
}

//go:noinline
func crash() {
	runtime.Breakpoint() // trap
}

func main() {
	n, _ := strconv.Atoi(os.Args[2])
	switch os.Args[1] {
	case "split":
		split(n)
	case "loops":
		for i := 0; i < n; i++ {
			loops(50000)
		}
	case "traces":
		for i := 0; i < n; i++ {
			traces(300000)
		}
	case "counts":
		counts(n)
	case "crash":
		crash()
	}
}
