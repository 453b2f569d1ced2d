// A reactor. Its export has the type of Go's own functions.
package main

import "runtime"

var sink uint32

//go:noinline
func spin() {
	runtime.Gosched()
	for i := 0; i < 1000000; i++ {
		sink = (sink ^ sink>>7) * 1664525
	}
}

//go:wasmexport work
func exported(times int32) int32 {
	for i := int32(0); i < times; i++ {
		spin()
	}
	return times
}

func main() {}
