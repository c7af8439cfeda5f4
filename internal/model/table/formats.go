package table

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/mixwell/mixwell/internal/base/lists"
)

const (
	fromR      = "in R, mixwell::fit() takes its data frame and mixwell::launch() its fit, or write.csv() saves a table"
	viaPackage = "read it in R (haven) or Python (pandas) and pass it to the package mixwell's fit(), or "
	saveAsText = "save the table as CSV, Excel (.xlsx) or Parquet"
	fromArviZ  = "for ArviZ's draws, use mixwell.launch(path) in Python; otherwise " + saveAsText
	unpack     = "unpack it, or compress it with gzip or zip"
)

// foreignFormats are told by how a file starts, with each byte taken for a character.
var foreignFormats = []struct{ start, name, remedy string }{
	{`\x89HDF\r\n`, "a NetCDF or HDF5 file", fromArviZ},
	{`CDF[\x01\x02\x05]`, "a NetCDF file", fromArviZ},
	{`<stata_dta>|[\x68-\x73][\x01\x02]\x01`, "a Stata file (.dta)", viaPackage + `save it as CSV with Stata's "export delimited"`},
	{`\$FL[23]@\(#\)|.{40}ASCII SPSS PORT FILE`, "an SPSS file (.sav)", viaPackage + saveAsText},
	{`\x00{12}\xc2\xea\x81`, "a SAS file (.sas7bdat)", viaPackage + "save it as CSV with PROC EXPORT"},
	{`HEADER RECORD\*{7}LIB`, "a SAS transport file (.xpt)", viaPackage + "save it as CSV with PROC EXPORT"},
	{`X\n\x00\x00\x00[\x02\x03]|B\n[\x02\x03]\x00\x00\x00|A\r?\n[23]\r?\n\d{6}\r?\n(131840|197888)\r?\n`, "an RDS file of R's", fromR},
	{`RD[XAB][23]\r?\n[XAB]\r?\n`, "an RData file of R's", fromR},
	{`\xfd7zXZ\x00`, "compressed with xz, as an RDS or RData file may be", unpack + "; " + fromR},
	{`\x28\xb5\x2f\xfd`, "compressed with zstd", unpack},
	{`7z\xbc\xaf|Rar!\x1a`, "a 7-Zip or RAR archive", unpack},
	{`.{257}ustar[\x00 ]`, "a tar archive", unpack},
	{`\xd0\xcf\x11\xe0`, "an old (.xls) or password-protected Excel file", "save it as .xlsx or CSV"},
	{`PK\x03\x04.{26}mimetype.{0,40}opendocument`, "an OpenDocument file (.ods)", saveAsText},
	{`ARROW1\x00|FEA1\x00`, "an Arrow or Feather file", saveAsText},
	{`\x93NUMPY`, "a NumPy file (.npy)", saveAsText},
	{`\x80[\x02-\x05][\x95c}\]]`, "a Python pickle", saveAsText},
	{`MATLAB \d\.\d MAT-file`, "a MATLAB file (.mat)", "in MATLAB, writetable saves a table as CSV"},
	{`SQLite format 3\x00`, "an SQLite database", saveAsText},
	{`%PDF-\d`, "a PDF document", saveAsText},
	{`(?i:(\xef\xbb\xbf)?\s*<(\?xml |!doctype html|html[ >]))`, "an HTML or XML document", saveAsText},
}

// startSize is how much of a file tells its format.
const startSize = 512

var foreignStarts = sync.OnceValue(func() []*regexp.Regexp {
	starts := make([]*regexp.Regexp, len(foreignFormats))
	for i, format := range foreignFormats {
		starts[i] = regexp.MustCompile(`^(?s:` + format.start + `)`)
	}
	return starts
})

// Foreign returns an error that names the format of a file's content, perhaps compressed,
// if that is another program's and is not read.
func Foreign(content []byte) error {
	file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	start, _ := unpackedOpener(file).start() // what cannot be unpacked has no known format
	return foreign(start)
}

func foreign(content []byte) error {
	text := string(lists.Map(content[:min(len(content), startSize)], func(b byte) rune { return rune(b) }))
	for i, pattern := range foreignStarts() {
		if pattern.MatchString(text) {
			return fmt.Errorf("this is %s, which cannot be read; %s", foreignFormats[i].name, foreignFormats[i].remedy)
		}
	}
	return nil
}
