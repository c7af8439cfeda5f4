package fitcore

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Formula is a regression model written as in R.
type Formula struct {
	// Text is such as "y | cens(lower = 0) ~ x + (1 | g); sigma ~ x", or brms's "bf(y ~ s(x), zi ~ x)".
	Text   string `json:"text"`
	Family string `json:"family,omitempty"`
	Link   string `json:"link,omitempty"`
	// Priors holds "flat", or statements such as "sigma ~ exponential(1)".
	Priors []string `json:"priors,omitempty"`
	// Subset is a condition, such as "age >= 18". The other rows are left out before anything is computed.
	Subset string `json:"subset,omitempty"`
	// Complete names columns in which a row must have a value, besides those that the formula uses.
	Complete []string `json:"complete,omitempty"`
	ColumnChoices
}

// ColumnChoices change, by column name, the Types that a table is read with
// ("number" or "text") and the References that its categories are compared with.
// They also name the Sheet of a workbook.
type ColumnChoices = table.Choices

// Table is a table that has been read.
type Table = table.Table

// Prior is one prior of a formula model, spelled as [Formula.Priors] takes it.
type Prior = regress.Statement

// ReadTable reads delimited text, perhaps gzipped, or an Excel or Parquet file.
func ReadTable(file File) (*Table, error) { return ReadSheet(file, "") }

// ReadSheet is [ReadTable] for the sheet of a workbook that has this name or number, unless that is empty.
func ReadSheet(file File, sheet string) (*Table, error) {
	return target.ReadTable(target.File(file), ColumnChoices{Sheet: sheet})
}

// IsTable reports whether a file's name is that of a table.
func IsTable(name string) bool {
	others := []string{".zip", ".xls", ".ods", ".dta", ".sav", ".sas7bdat", ".xpt", ".rds"}
	return table.NamesTable(name) || slices.Contains(others, strings.ToLower(filepath.Ext(name)))
}
