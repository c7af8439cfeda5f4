package web

import (
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// refusers are the packages whose errors say what is wrong with an input. Those of
// any other, such as os, net or a driver, are never the user's fault.
var refusers = []string{
	// mixwell words its refusals with errors.New, fmt.Errorf and types of its own.
	"errors", "fmt", "github.com/mixwell/mixwell",
	// The parsers of forms and uploads.
	"archive", "compress", "encoding", "mime", "net/http", "net/textproto", "net/url", "strconv", "time",
	"github.com/klauspost/compress", "github.com/parquet-go", "github.com/xuri", "golang.org/x/text",
}

// faults are the errors of those packages that no input brings about.
var faults = []error{parallel.ErrBug, jobs.ErrDeadly, context.Canceled, sql.ErrConnDone, sql.ErrTxDone, sql.ErrNoRows, io.ErrShortWrite, io.ErrClosedPipe}

// refusal reports whether err is known to be about what the user gave: whether it
// and all its causes come from refusers. The end of a file counts only where some
// words say which file.
func refusal(err error) bool {
	return err != io.EOF && err != io.ErrUnexpectedEOF && allRefusals(err) //nolint:errorlint // only the bare ones are meant
}

func allRefusals(err error) bool {
	if slices.Contains(faults, err) || !fromRefuser(err) {
		return false
	}
	switch e := err.(type) { //nolint:errorlint // this is the walk through the causes
	case store.DatabaseError, *json.UnsupportedValueError, *json.UnsupportedTypeError, *json.MarshalerError:
		return false
	case interface{ Unwrap() error }:
		return e.Unwrap() == nil || allRefusals(e.Unwrap())
	case interface{ Unwrap() []error }:
		return !slices.ContainsFunc(e.Unwrap(), func(cause error) bool { return !allRefusals(cause) })
	}
	return true
}

func fromRefuser(err error) bool {
	t := reflect.TypeOf(err)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return slices.ContainsFunc(refusers, func(root string) bool { return strings.HasPrefix(t.PkgPath()+"/", root+"/") })
}
