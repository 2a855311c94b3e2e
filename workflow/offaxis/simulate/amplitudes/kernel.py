"""MadGraph's helicity routines, compiled to work on several events at once.

The library knows no process. It follows a tape (`tape.py`): a table in which each row names a
routine, where its inputs are, and where its result goes. Only the number types in MadGraph's C++
are changed, from one number to a short vector that holds one for each event.
"""

import ctypes
import hashlib
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.simulate.madgraph.programs import Program, failure, scratch_folder

MOST_INPUTS = 8
# With no fused or reordered arithmetic, every kind of processor gives the same bits.
FLAGS = ("-O1", "-march=native", "-ffp-contract=off", "-ffinite-math-only", "-fno-signed-zeros")
NUMBER_TYPES = """
#ifdef __AVX512F__
const int LANES = 8;
#else
const int LANES = 4;
#endif
typedef double Real __attribute__((vector_size(8 * LANES)));
#define INLINE inline __attribute__((always_inline))
struct Complex {
  Real re, im;
  Complex() = default;
  INLINE Complex(Real x, Real y = Real{}) : re(x), im(y) {}
  INLINE Complex(double x, double y = 0) : re(Real{} + x), im(Real{} + y) {}
  INLINE Real real() const { return re; }
  INLINE Real imag() const { return im; }
};
INLINE Complex operator+(Complex a) { return a; }
INLINE Complex operator-(Complex a) { return {-a.re, -a.im}; }
INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
INLINE Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
INLINE Complex operator/(Complex a, Complex b) {
  Real inverse = 1. / (b.re * b.re + b.im * b.im);
  return a * Complex(b.re * inverse, -b.im * inverse);
}
"""
INTERPRETER = """
struct Step { int routine, out, in[MOST_INPUTS]; double x[4]; };
struct Slot { Complex c[SIZE]; };

extern "C" void run(long events, long legs, double* momenta, long steps, const Step* tape,
                    long slots, long outputs, const int* output_slots, complex<double>* results) {
  Slot* w = new Slot[slots]();
  for (long first = 0; first < events; first += LANES) {
    for (const Step* s = tape; s < tape + steps; s++) {
      Complex* out = w[s->out].c;
      auto in = [&](int i) { return w[s->in[i]].c; };
      auto leg = [&](int size, auto routine) {
        for (int lane = 0; lane < LANES; lane++) {
          complex<double> one[18];
          routine(momenta + 4 * (min(first + lane, events - 1) * legs + int(s->x[0])), one);
          for (int i = 0; i < size; i++)
            out[i].re[lane] = one[i].real(), out[i].im[lane] = one[i].imag();
        }
      };
      switch (s->routine) { CASES }
    }
    for (long k = 0; k < outputs; k++)
      for (int lane = 0; lane < LANES && first + lane < events; lane++) {
        Complex& value = w[output_slots[k]].c[0];
        results[k * events + first + lane] = {value.re[lane], value.im[lane]};
      }
  }
  delete[] w;
}
"""
_LEG = "leg({}, [&](double* p, complex<double>* one) {{ {}(p, {}s->x[3], one); }})"
# A leg's numbers are its index, mass, helicity and direction. The others' are a complex factor.
OWN_ROUTINES = {
    **{x: _LEG.format(6, x, "s->x[1], s->x[2], ") for x in ("ixxxxx", "oxxxxx", "vxxxxx")},
    "txxxxx": _LEG.format(18, "txxxxx", "s->x[1], s->x[2], "),
    "sxxxxx": _LEG.format(3, "sxxxxx", ""),
    "zero": "out[0] = 0.",
    "add": "out[0] = in(0)[0] + Complex(s->x[0], s->x[1]) * in(1)[0]",
    "add_product": "out[0] = in(0)[0] + s->x[0] * (in(1)[0].re * in(2)[0].re"
    " + in(1)[0].im * in(2)[0].im)",
    # The first two components of a wavefunction hold its momentum.
    "mix": "for (int i = 0; i < SIZE; i++)"
    " out[i] = i < 2 ? in(0)[i] : in(0)[i] + Complex(s->x[0], s->x[1]) * in(1)[i]",
}
STEP = np.dtype(
    [("routine", np.int32), ("out", np.int32), ("in", np.int32, MOST_INPUTS), ("x", float, 4)]
)


@dataclass(frozen=True)
class Tape:
    steps: Array  # of STEP
    slots: int
    output_slots: Array


@dataclass(frozen=True)
class Kernel:
    source: str
    routines: tuple[str, ...]
    processor: str  # what the library was compiled for
    library: bytes

    @classmethod
    def compile(cls, madgraph: Program, exported: str) -> Self:
        source, routines = _vectorised(exported)
        return cls(source, routines, "", b"").for_this_processor(madgraph)

    def for_this_processor(self, madgraph: Program) -> Self:
        """Compiled again if this node is of another kind than the one that built it."""
        with scratch_folder() as folder:
            (folder / "empty.cc").touch()
            _, macros = madgraph.run(["g++", *FLAGS, "-dM", "-E", "empty.cc"], folder, quiet=True)
            processor = hashlib.sha256("".join(sorted(macros.splitlines())).encode()).hexdigest()
            if processor == self.processor:
                return self
            (folder / "kernel.cc").write_text(self.source)
            # The library carries its own C++ runtime, as Python may have loaded an older one.
            linking = ["-shared", "-fPIC", "-static-libstdc++", "-Wl,--exclude-libs,ALL"]
            command = ["g++", "-std=c++17", "-w", *FLAGS, *linking, "kernel.cc", "-o", "kernel.so"]
            status, output = madgraph.run(command, folder)
            if status:
                raise failure(
                    "The model's vertices did not compile. Set madgraph.scan to reweight", output
                )
            return replace(self, processor=processor, library=(folder / "kernel.so").read_bytes())

    def run(self, tape: Tape, momenta_gev: Array) -> Array:
        """The tape's (outputs, events) complex results for (events, legs, E px py pz)."""
        momenta = np.ascontiguousarray(momenta_gev, np.float64)
        results = np.empty((len(tape.output_slots), len(momenta)), np.complex128)
        arguments = (
            *(len(momenta), momenta.shape[1], momenta.ctypes.data),
            *(len(tape.steps), tape.steps.ctypes.data, tape.slots),
            *(len(results), tape.output_slots.ctypes.data, results.ctypes.data),
        )
        _load(self.library).run(*map(ctypes.c_int64, arguments))
        return results


@cache
def _load(library: bytes) -> ctypes.CDLL:
    with scratch_folder() as folder:
        (folder / "kernel.so").write_bytes(library)
        return ctypes.CDLL(str(folder / "kernel.so"))


def _vectorised(exported: str) -> tuple[str, tuple[str, ...]]:
    """The whole library's source, and its routines in the order of their numbers."""
    legs, vertices = exported.split("// VERTICES")
    legs = re.sub(r'#include ("\w+.h"|<iostream>)|std::cerr.*', "", legs)
    vertices = vertices.replace("static std::complex", "const std::complex")
    vertices = vertices.replace("std::complex<double>", "Complex")
    vertices = re.sub(r"double +(P\d+\[4\])", r"Real \1", vertices)
    calls = dict(OWN_ROUTINES)
    for name, arguments in re.findall(r"void (\w+)\((.*)\)", vertices):
        # Every coupling is 1 here: the tape applies it, together with its slopes.
        inputs = [f"in({index})" for index in range(arguments.split("COUP")[0].count("[]"))]
        result = "out[0]" if name.endswith("_0") else "s->x[0], s->x[1], out"
        calls[name] = f"{name}({', '.join(inputs)}, 1., {result})"
    cases = "".join(f"\n case {i}: {call}; break;" for i, call in enumerate(calls.values()))
    has_tensors = re.search(r"\b[TR]\d+\[\]", vertices)
    sizes = f"const int SIZE = {18 if has_tensors else 6}, MOST_INPUTS = {MOST_INPUTS};"
    parts = [legs, NUMBER_TYPES, vertices, sizes, INTERPRETER.replace("CASES", cases)]
    return "\n".join(parts), tuple(calls)
