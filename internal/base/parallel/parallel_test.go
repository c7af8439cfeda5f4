package parallel

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryTaskIsDoneOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		counts := make([]int, n)
		err := Each(n, func(task int) error {
			counts[task]++
			return nil
		})
		if err != nil || !slices.Equal(counts, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d tasks were done %v times, with the error %v", n, counts, err)
		}
	}
}

func TestTheLowestFailureIsReported(t *testing.T) {
	for range 100 {
		err := Each(1000, func(task int) error {
			if task > 500 {
				return fmt.Errorf("task %d", task)
			}
			if task == 500 {
				panic("the first")
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "the first") {
			t.Fatalf("the error is %v", err)
		}
	}
}
