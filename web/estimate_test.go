package web

import (
	"encoding/json"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore/workflow"
)

func TestASavedEstimateKeepsItsRowsAndLabels(t *testing.T) {
	const table = "y,x,<b>g</b>\n1.1,1,\"a,1\"\n1.9,2,\"a,1\"\n3.1,3,\"a,1\"\n3.9,4,\"a,1\"\n11.1,1,=b\n11.9,2,=b\n13.1,3,=b\n13.9,4,=b\n"
	s := newTestServer(t, Options{})
	work(t, s, 1)
	meanAfter(t, s, postForm(t, s, "/api/fits", "name", "f", "data", table, "formula", "y ~ x + `<b>g</b>`", "seed", "1"), "x")

	postForm(t, s, "/api/fits/f/estimate", "save", "level", "newdata", "x,N\n1,3\n5,1\n", "weights", "N", "set", "<b>g</b>=a,1", "set", "<b>g</b>==b")
	var answer workflow.Estimates
	if err := json.Unmarshal([]byte(page(t, s, "/api/fits/f/estimate?saved=level")), &answer); err != nil {
		t.Fatal(err)
	}
	if row := answer.Rows[1]; row.Name != "level[=b]" || math.Abs(float64(row.Mean)-12.02) > 0.05 {
		t.Errorf("%s is %v, want level[=b] at 12.02", row.Name, row.Mean)
	}
	shown, changed := page(t, s, "/fits/f/estimate?saved=level"), page(t, s, "/fits/f/estimate?rows=level&weights=N&compare=contrast%3D<b>g</b>&scale=ratio")
	wantContains(t, shown, `value="a\,1, =b"`, `data-kind="contrasts"`, "2 rows of new rows weighted by N")
	wantContains(t, changed, "The ratio of", "2 rows of new rows")
	wantContains(t, page(t, s, "/fits/f/tables/estimate.csv?variables=level"), "'=b,12.0")
	wantContains(t, page(t, s, "/api/fits/f/ask?expression=level-1"), `"answer[a,1]"`)
	report := page(t, s, "/fits/f/report.html")
	wantContains(t, report, "level is the average expected y")
	if strings.Contains(shown+changed+report, "<b>g") {
		t.Error("a column's name became markup")
	}
	if w := send(s, get, "/api/fits/f/estimate?save=other", nil, withToken()...); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("saving by GET has the status %d", w.Code)
	}
}
