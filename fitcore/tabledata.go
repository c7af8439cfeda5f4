package fitcore

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/columns"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/table"
)

// IsTable reports whether a file's name is that of a table.
func IsTable(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".csv", ".tsv", ".xlsx", ".parquet"}, extension)
}

// tableData fills the declared variables from a table; see [columns.Fill]. With
// no declarations, each numeric column is a variable.
func tableData(file File, declared []*syntax.Decl) (data.Set, []string, error) {
	t, err := table.Read(file.Name, file.Content)
	if err != nil {
		return nil, nil, err
	}
	if declared != nil {
		return columns.Fill(declared, t)
	}
	set := data.Set{}
	for _, c := range t.Columns {
		if c.Kind != table.Text && c.Problem == "" {
			set[c.Name] = data.Vector(c.Numbers)
		}
	}
	return set, t.Notes, nil
}
