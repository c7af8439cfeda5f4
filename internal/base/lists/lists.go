// Package lists has the few operations on slices that package slices lacks.
package lists

// Map returns f of each item, in order. The result is never nil.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// Count returns how many of the items pass the test.
func Count[T any](items []T, test func(T) bool) (count int) {
	for _, item := range items {
		if test(item) {
			count++
		}
	}
	return count
}

// Filter returns the items to keep, or nil. It tests each twice and counts first,
// since growing a long list would leave several times its size as garbage.
func Filter[T any](items []T, keep func(T) bool) []T {
	count := Count(items, keep)
	if count == 0 {
		return nil
	}
	kept := make([]T, 0, count+1) // callers often add one more
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Indices returns the numbers from 0 to n-1.
func Indices(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}
