package syntax

import (
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
)

func FuzzParseExpr(f *testing.F) {
	for _, seed := range []string{"a[1] > 0", "@ + 1", "a; } model {", "(", "", "/*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := ParseExpr(&source.File{Text: text}, func(rest string) int { return len(rest) - len(strings.TrimLeft(rest, "@")) })
		if err == nil && (e == nil || e.Info().Span.Text() == "") {
			t.Errorf("%q has neither a tree nor an error", text)
		}
	})
}
