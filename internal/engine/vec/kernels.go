package vec

import (
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

// level indexes kernelSets. The assembly reads it on every call.
var level = chooseLevel(os.Getenv("MIXWELL_KERNELS"))

// Kernels names the kernel set in use: go, neon, avx2 or avx512. It is the best that
// the processor has, unless the variable MIXWELL_KERNELS names a lower one.
func Kernels() string { return kernelSets()[level] }

// kernelSets lists those that the processor can run, from the slowest.
func kernelSets() []string {
	switch {
	case runtime.GOARCH == "arm64":
		return []string{"go", "neon"}
	case runtime.GOARCH != "amd64" || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !cpu.X86.HasBMI2:
		return []string{"go"}
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL:
		return []string{"go", "avx2"}
	}
	return []string{"go", "avx2", "avx512"}
}

func chooseLevel(ceiling string) uint8 {
	sets := kernelSets()
	if slices.Contains(sets, ceiling) {
		return uint8(slices.Index(sets, ceiling))
	}
	return uint8(len(sets) - 1)
}
