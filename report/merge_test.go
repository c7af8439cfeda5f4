package report

import "testing"

func TestMergeKeepsWhatEitherSideTyped(t *testing.T) {
	for name, tc := range map[string]struct{ was, typed, saved, want string }{
		"no other edit":        {"a", "", "a", ""},
		"no edit of its own":   {"a", "a", "b", "b"},
		"different lines":      {"a\nb\nc", "a\nB\nc", "new\na\nb\nC", "new\na\nB\nC"},
		"the same line":        {"a", "mine", "theirs", "theirs\n\nmine"},
		"both from nothing":    {"", "mine", "one\n\ntwo", "one\n\ntwo\n\nmine"},
		"both add":             {"a", "a\n\nmine", "a\ntheirs", "a\ntheirs\n\nmine"},
		"deleted but changed":  {"a", "", "a!", "a!"},
		"changed but deleted":  {"a", "a!", "", "a!"},
		"typing after a merge": {"mi", "mine", "theirs\n\nmi", "theirs\n\nmine"},
		"sent twice":           {"", "mine", "mine\ntheirs", "mine\ntheirs"},
	} {
		if got := merge(tc.was, tc.typed, tc.saved); got != tc.want {
			t.Errorf("%s: %q, want %q", name, got, tc.want)
		}
	}
}
