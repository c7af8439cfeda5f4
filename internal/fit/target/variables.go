package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// MaxVariables is the most scalars in one draw.
const MaxVariables = 4_000_000

// NamedVariables gives roles to columns of which only the names are known.
func NamedVariables(names []string) ([]draws.Variable, error) {
	variables := lists.Map(names, exchange.Variable)
	return variables, CheckVariables(variables)
}

// CheckVariables refuses too many variables, and names that are empty or repeated.
func CheckVariables(variables []draws.Variable) error {
	if err := checkVariableCount(len(variables)); err != nil {
		return err
	}
	seen := make(map[string]bool, len(variables))
	for i, v := range variables {
		if strings.TrimSpace(v.Name) == "" {
			return fmt.Errorf("column %d has no name", i+1)
		}
		if seen[v.Name] {
			return fmt.Errorf("two columns are called %q: rename one", v.Name)
		}
		seen[v.Name] = true
	}
	return nil
}

func checkVariableCount(count int) error {
	if count > MaxVariables {
		return fmt.Errorf("a draw would have %d variables, and the limit is %d; in a program, make working values local", count, MaxVariables)
	}
	return nil
}

// Bases returns the base names of the variables, once for each run of them.
func Bases(variables []draws.Variable) []string {
	return slices.Compact(lists.Map(variables, func(v draws.Variable) string { return v.Base }))
}
