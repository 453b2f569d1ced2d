// JavaScript calls back into Go: from within a call of Go's, and from a timer. It never ends.
package main

import (
	"runtime"
	"syscall/js"
)

var sink uint32

//go:noinline
func spin() {
	runtime.Gosched()
	for i := 0; i < 1000000; i++ {
		sink = (sink ^ sink>>7) * 1664525
	}
}

//go:noinline
func nested(js.Value, []js.Value) any {
	spin()
	return nil
}

var done = make(chan bool, 1)

//go:noinline
func timed(js.Value, []js.Value) any {
	spin()
	done <- true
	return nil
}

func main() {
	first, second := js.FuncOf(nested), js.FuncOf(timed)
	for {
		first.Invoke()
		js.Global().Call("setTimeout", second, 0)
		<-done
	}
}
