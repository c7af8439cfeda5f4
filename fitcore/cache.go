package fitcore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/mixwell/mixwell/internal/storage/store"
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
func Memo[T any](f *Fit, key string, compute func() (T, error)) (T, error) {
	m := f.memos.find(key)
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
// JSON; use [Number] for what may not be finite. Another build of mixwell
// computes it afresh.
func Cached[T any](ctx context.Context, f *Fit, key string, compute func() (T, error)) (T, error) {
	return Memo(f, key, func() (T, error) {
		var stored T
		if content := f.loadCache(ctx, key); content != nil && json.Unmarshal(content, &stored) == nil {
			return stored, nil
		}
		value, err := compute()
		if err != nil || !f.cacheable() {
			return value, err
		}
		content, err := json.Marshal(value)
		if err == nil {
			f.saveCache(ctx, key, content)
		}
		return value, err
	})
}

func (f *Fit) cacheable() bool { return f.ws != nil && f.Status == Done && f.whole == nil }

// cacheTag begins each stored result, which holds only for the build that computed
// it, and only while nothing has written to the draws: reading them again is what
// finds their damage.
func (f *Fit) cacheTag() []byte { return fmt.Appendf(nil, "%s %s\n", build(), f.withFirst(0).stamp) }

// cacheName is valid text for any key, as PostgreSQL requires.
func cacheName(key string) string { return strconv.Quote(key) }

// loadCache returns nil if the entry is stale, damaged or unreadable. It is then computed.
func (f *Fit) loadCache(ctx context.Context, key string) []byte {
	if !f.cacheable() {
		return nil
	}
	content, _ := f.ws.store.Get(ctx, f.ID, store.Cache, cacheName(key))
	if result, ok := bytes.CutPrefix(content, f.cacheTag()); ok {
		return result
	}
	return nil
}

// saveCache may fail, as on a full disk, without the result being any worse.
func (f *Fit) saveCache(ctx context.Context, key string, content []byte) {
	if f.cacheable() {
		_ = f.ws.store.Put(ctx, f.ID, store.Entry{Kind: store.Cache, Name: cacheName(key), Value: append(f.cacheTag(), content...)})
	}
}

// Attach keeps a value with the fit, as JSON, in place of any with that name.
// Attachments, such as notes and pins, follow the fit through renames, the bin
// and bundles. A nil value removes one.
func (f *Fit) Attach(ctx context.Context, name string, value any) error {
	if f.ws == nil {
		return errors.New("a fit that is not in a workspace cannot have attachments")
	}
	if value == nil {
		return f.ws.store.Remove(ctx, f.ID, store.Attachment, name)
	}
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.ws.store.Put(ctx, f.ID, store.Entry{Kind: store.Attachment, Name: name, Value: content})
}

// Attachment reads what [Fit.Attach] kept into value, and reports whether there
// was anything. It may have come from someone else's bundle.
func (f *Fit) Attachment(ctx context.Context, name string, value any) (bool, error) {
	if f.ws == nil {
		return false, nil
	}
	content, err := f.ws.optional(ctx, f.ID, store.Attachment, name)
	if content == nil {
		return false, err
	}
	return true, json.Unmarshal(content, value)
}
