package main

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestPredictGivesTheRowsBackAsTheyCame(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"line.csv": "y,x\n1.1,0\n2.9,1\n5.1,2\n6.9,3\n9.1,4\n10.9,5\n13,6\n",
		"new.csv":  "id,x,mean\n00123,1.50,-2\n,,\n=A1,,7\nMean,10,5\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if status, _, stderr := runLine(t, "fit line.csv --formula y~x --warmup 200 --draws 200 --seed 1"); status != 0 {
		t.Fatal(stderr)
	}
	_, stdout, stderr := runLine(t, "predict line --newdata new.csv --format csv")
	records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	if err != nil || len(records) != 5 || records[0][4] != "predicted_mean" {
		t.Fatalf("the output is %s%s", stdout, stderr)
	}
	for i, want := range []struct {
		cells string
		mean  float64
	}{{"1,00123,1.50,-2", 4}, {"2,,,", math.NaN()}, {"3,'=A1,,7", math.NaN()}, {"4,Mean,10,5", 21}} {
		record := records[i+1]
		mean, _ := strconv.ParseFloat(record[4], 64)
		if strings.Join(record[:4], ",") != want.cells || math.IsNaN(mean) != math.IsNaN(want.mean) || math.Abs(mean-want.mean) > 0.3 {
			t.Errorf("row %d is %q, want %s and %v", i+1, record, want.cells, want.mean)
		}
	}
}
