package budget

import (
	"errors"
	"runtime"
	"testing"
)

func TestOnlyWhatIsStillInUseCounts(t *testing.T) {
	const mb = 1 << 20
	want := func(what string, err error, refused bool) {
		t.Helper()
		if errors.As(err, new(*Error)) != refused {
			t.Errorf("%s: %v", what, err)
		}
	}
	want("without a limit", Reserve(1000*mb), false)
	defer Limit(100 * mb)()
	want("past the limit", Reserve(100*mb), true)
	for range 5 {
		want("after reservations that were not used", Reserve(60*mb), false)
	}

	live := make([]byte, 60*mb)
	want("beside live memory", Reserve(60*mb), true)
	runtime.KeepAlive(live)
	release, err := Hold(60 * mb)
	want("beside garbage", err, false)
	want("beside a hold", Reserve(60*mb), true)
	release()
	want("after its release", Reserve(60*mb), false)
}
