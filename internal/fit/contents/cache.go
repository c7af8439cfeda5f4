package contents

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"sync"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// mostMemos bounds a fit's results in memory, since keys may hold users' choices.
const mostMemos = 128

type memos struct {
	mu    sync.Mutex
	byKey map[string]*memo
}

type memo struct {
	mu    sync.Mutex
	value any
	known bool
}

func (m *memos) find(key string) *memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey[key] == nil {
		if m.byKey == nil || len(m.byKey) >= mostMemos {
			m.byKey = map[string]*memo{}
		}
		m.byKey[key] = &memo{}
	}
	return m.byKey[key]
}

// Memo computes a result once and keeps it in memory while the fit stays open.
// Concurrent callers wait for one computation; an error is not kept. The key
// must determine the result and its type.
func Memo[T any](f Holder, key string, compute func() (T, error)) (T, error) {
	m := Of(f).memos.find(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.value.(T); ok && m.known {
		return value, nil
	}
	value, err := compute()
	m.value, m.known = value, err == nil
	return value, err
}

// Cached is [Memo] for a result that is worth keeping in the workspace too, as
// JSON; use [fitcore.Number] for what may not be finite. Another build of mixwell
// computes it afresh.
func Cached[T any](ctx context.Context, fit Holder, key string, compute func() (T, error)) (T, error) {
	f := Of(fit)
	return Memo(f, key, func() (T, error) {
		var stored T
		if content := f.LoadCache(ctx, key); content != nil && json.Unmarshal(content, &stored) == nil {
			return stored, nil
		}
		value, err := compute()
		if err == nil {
			f.SaveCache(ctx, key, func(content []byte) ([]byte, error) {
				text, err := json.Marshal(value)
				return append(content, text...), err
			})
		}
		return value, err
	})
}

func (f *Fit) cacheable() bool { return f.CacheTag != "" && f.whole == nil }

// cacheName is valid text for any key, as PostgreSQL requires.
func cacheName(key string) string { return strconv.Quote(key) }

// LoadCache returns nil if the entry is stale, damaged or unreadable. It is then computed.
func (f *Fit) LoadCache(ctx context.Context, key string) []byte {
	if !f.cacheable() {
		return nil
	}
	content, _ := f.Keeper.Get(ctx, entry.Cache, cacheName(key))
	if result, ok := bytes.CutPrefix(content, []byte(f.CacheTag)); ok {
		return result
	}
	return nil
}

// SaveCache keeps what encode appends, which spares a copy of a large result. It may fail, as on a
// full disk, without the result being any worse.
func (f *Fit) SaveCache(ctx context.Context, key string, encode func([]byte) ([]byte, error)) {
	if !f.cacheable() {
		return
	}
	content, err := encode([]byte(f.CacheTag))
	if err == nil {
		_ = f.Keeper.Put(ctx, entry.Entry{Kind: entry.Cache, Name: cacheName(key), Value: content})
	}
}
