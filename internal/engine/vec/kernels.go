package vec

import (
	"os"
	"slices"

	"golang.org/x/sys/cpu"
)

var kernelNames = []string{"go", "avx2", "avx512"}

// level indexes kernelNames. The assembly reads it on every call.
var level = chooseLevel(os.Getenv("MIXWELL_KERNELS"))

// Kernels names the kernel set in use: go, avx2 or avx512. It is the best that
// the processor has, unless the variable MIXWELL_KERNELS names a lower one.
func Kernels() string { return kernelNames[level] }

func chooseLevel(ceiling string) uint8 {
	best := 0
	if hasAssembly && cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2 {
		best = 1
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
			best = 2
		}
	}
	i := slices.Index(kernelNames, ceiling)
	if i >= 0 {
		best = min(best, i)
	}
	return uint8(best)
}
