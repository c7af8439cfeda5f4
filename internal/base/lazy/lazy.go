// Package lazy postpones set-up that most runs do not need, and that every start
// of the process would otherwise pay for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles the pattern when first called.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
