package storetest

import (
	"bytes"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the database/sql driver
)

// Mode is a way to stop a server, as pg_ctl names it.
type Mode string

// Fast rolls transactions back and writes a checkpoint. Immediate is like a crash.
const (
	Fast      Mode = "fast"
	Immediate Mode = "immediate"
)

// Server is a PostgreSQL server of one test's own, on loopback.
type Server struct {
	URL string

	t              testing.TB
	programs, data string
	port           int
	// exited is closed when the server has stopped. It is nil while none runs.
	exited chan struct{}
}

// NewServer starts a server with an empty database, until the test ends. It skips
// the test in short mode, or if PostgreSQL is not installed.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, programs: findPrograms()}
	if s.programs == "" || testing.Short() {
		t.Skip("PostgreSQL is not installed, or the tests are to be short")
	}
	// The server may run as another user, who cannot enter t.TempDir.
	folder, err := os.MkdirTemp("", "mixwell-postgres-") //nolint:usetesting // as above
	s.must(err)
	s.data = folder
	t.Cleanup(func() {
		if s.exited != nil {
			s.Stop(Immediate)
		}
		s.must(os.RemoveAll(folder))
	})
	handOver(t, folder)
	s.run("initdb", "--username=mixwell", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8", "--wal-segsize=1")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.must(listener.Close())
	s.URL = fmt.Sprintf("postgres://mixwell@127.0.0.1:%d/postgres?sslmode=disable", s.port)
	s.Start()
	return s
}

// findPrograms looks where Debian keeps the server, and then on the path.
func findPrograms() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // the pattern is valid
	if onPath, err := exec.LookPath("postgres"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(found[0])
}

// Start returns once the server takes connections.
func (s *Server) Start() {
	s.t.Helper()
	var log bytes.Buffer
	server := s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-c", "fsync=off", "-c", "shared_buffers=16MB")
	server.Stderr = &log
	s.must(server.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait() // its log says why, if it ends too soon
	}()
	db, err := sql.Open("pgx", s.URL)
	s.must(err)
	defer db.Close()
	for db.Ping() != nil {
		select {
		case <-exited:
			s.t.Fatalf("PostgreSQL did not start:\n%s", &log)
		case <-time.After(10 * time.Millisecond):
		}
	}
	s.exited = exited
}

// Stop returns once the server has ended.
func (s *Server) Stop(mode Mode) {
	s.t.Helper()
	s.run("pg_ctl", "stop", "--no-wait", "--mode="+string(mode))
	<-s.exited
	s.exited = nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, program), args...)
	command.Dir, command.Env, command.SysProcAttr = s.data, append(os.Environ(), "PGDATA="+s.data), attributes(s.t)
	return command
}

func (s *Server) run(program string, args ...string) {
	s.t.Helper()
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
