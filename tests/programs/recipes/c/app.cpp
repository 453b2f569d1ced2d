#include <cstdio>

template <unsigned shift>
struct Mixer {
  __attribute__((noinline)) static unsigned light(unsigned state, unsigned rounds) {
    while (rounds--) state = (state ^ state >> shift) * 69069;
    return state;
  }

  __attribute__((noinline)) static unsigned heavy(unsigned state, unsigned rounds) {
    while (rounds--) state = (state ^ state >> shift) * 69069;  // hot
    return state;
  }
};

int main() {
  std::printf("%u\n", Mixer<9>::heavy(Mixer<7>::light(1, 30000000), 90000000));
}
