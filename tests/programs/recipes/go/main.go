package main

type mixer struct{ state uint32 }

//go:noinline
func (m *mixer) light(rounds int) {
	for ; rounds > 0; rounds-- {
		m.state = (m.state ^ m.state>>7) * 69069
	}
}

//go:noinline
func (m *mixer) heavy(rounds int) {
	for ; rounds > 0; rounds-- {
		m.state = (m.state ^ m.state>>9) * 69069 // hot
	}
}

func main() {
	m := mixer{1}
	m.light(30000000)
	m.heavy(90000000)
	println(m.state)
}
