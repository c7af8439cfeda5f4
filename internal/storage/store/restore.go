package store

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// ErrBadBackup is the error of a backup, or a part of one, that cannot be read.
var ErrBadBackup = errors.New("the backup is damaged")

func badBackup(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrBadBackup, cause)
}

// Backup is an open backup.
type Backup struct {
	manifest
	archive *zip.Reader
}

// OpenBackup reads the list of what a backup holds.
func OpenBackup(file *io.SectionReader) (*Backup, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("it is not a backup, or is damaged or incomplete: %w", err)
	}
	b := &Backup{archive: archive}
	content, err := b.value(backupManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it is not a backup; `mixwell import` takes bundles")
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(content, &b.manifest)
	if b.Format > backupFormat {
		return nil, fmt.Errorf("it was %w (format %d; this one reads up to %d): upgrade mixwell to restore it", ErrTooNew, b.Format, backupFormat)
	}
	if err != nil {
		return nil, badBackup(err)
	}
	return b, nil
}

// copyPart reads a part to its end, where archive/zip tests its checksum.
func (b *Backup) copyPart(w io.Writer, part string, limit int64) error {
	member, err := b.archive.Open(part)
	if err == nil {
		defer member.Close()
		_, err = io.Copy(w, io.LimitReader(member, limit))
	}
	return badBackup(err)
}

func (b *Backup) value(part string) ([]byte, error) {
	var content bytes.Buffer
	err := b.copyPart(&content, part, mostValueSize)
	return content.Bytes(), err
}

// RestoreUploads adds the uploads of a backup.
func (s *Store) RestoreUploads(ctx context.Context, b *Backup) error {
	var failures []error
	for _, u := range b.Uploads {
		content, err := b.value(u.Part)
		if err == nil {
			_, err = s.putUpload(ctx, u.Name, content, u.Created)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("upload %q: %w", u.Name, err))
		}
	}
	return errors.Join(failures...)
}

// RestoreFit adds a fit of a backup, whole or not at all, with its ID. It goes
// where it was, to the list or the bin.
func (s *Store) RestoreFit(ctx context.Context, b *Backup, f SavedFit) error {
	if !isID(f.ID) || !slices.Contains([]Status{Done, Failed, Cancelled, Interrupted}, f.Status) {
		return badBackup(fmt.Errorf("no fit has the ID %q and the status %q", f.ID, f.Status))
	}
	if err := s.stage(ctx, Fit{ID: f.ID, Created: f.Created, Info: f.Info}, nil); err != nil {
		return err
	}
	err := s.load(ctx, b, f)
	if err == nil && f.Deleted != 0 {
		err = s.change(ctx, `UPDATE fits SET shelf = 'bin', name = $1, deleted = $2 WHERE id = $3`, f.Name, f.Deleted, f.ID)
	} else if err == nil {
		err = s.Publish(ctx, f.ID, f.Name, false)
	}
	if err != nil {
		return errors.Join(err, s.Purge(context.WithoutCancel(ctx), f.ID))
	}
	return nil
}

// MendFit takes from a backup what a fit has lost since, and reports whether there
// was anything. All that is whole stays as it is, such as notes that are newer.
func (s *Store) MendFit(ctx context.Context, b *Backup, saved SavedFit, own Fit) (mended bool, err error) {
	if own.Status.Active() {
		return false, nil
	}
	var outputs []savedEntry
	for _, e := range saved.Entries {
		if e.Kind == entry.Output {
			outputs = append(outputs, e)
			continue
		}
		if _, err := s.Get(ctx, own.ID, e.Kind, e.Name); !errors.Is(err, entry.ErrDamaged) {
			continue
		}
		if err := s.loadEntries(ctx, b, own.ID, e); err != nil {
			return mended, err
		}
		mended = true
	}
	damage, err := s.Inspect(ctx, own)
	lost := own.Status != Done || slices.ContainsFunc(damage, func(d *Damage) bool { return d.Kind != entry.Cache && d.Kind != entry.Attachment })
	if err != nil || !lost || saved.Status != Done {
		return mended, err
	}
	// What is left of the draws goes only for a copy that is known to be whole.
	if err := b.copyPart(io.Discard, saved.Draws, math.MaxInt64); err != nil {
		return mended, err
	}
	lease, err := s.Lease(ctx)
	if err == nil {
		err = s.change(ctx, `UPDATE fits SET status = 'queued', owner = $1, cancel = 0 WHERE id = $2 AND run = $3 AND status = $4`, lease, own.ID, own.Run, own.Status)
	}
	if err != nil {
		return mended, err
	}
	saved.Entries = outputs
	return true, s.load(ctx, b, saved)
}

// load fills a queued fit, as a run of it would.
func (s *Store) load(ctx context.Context, b *Backup, f SavedFit) error {
	run, err := s.Begin(ctx, f.ID)
	if err != nil {
		return err
	}
	err = s.loadEntries(ctx, b, f.ID, f.Entries...)
	if err == nil && len(f.Tiles) > 0 {
		err = run.loadDraws(ctx, b, f.savedParts)
	}
	if err != nil {
		f.Status = Failed
	}
	return errors.Join(err, run.Finish(context.WithoutCancel(ctx), f.Status, f.Info, f.Progress))
}

func (s *Store) loadEntries(ctx context.Context, b *Backup, fit string, entries ...savedEntry) error {
	for _, e := range entries {
		if !slices.Contains([]entry.Kind{entry.Input, entry.Output, entry.Attachment}, e.Kind) {
			return badBackup(fmt.Errorf("no entry has the kind %q", e.Kind))
		}
		value, err := b.value(e.Part)
		if err == nil {
			err = s.Put(ctx, fit, entry.Entry{Kind: e.Kind, Name: e.Name, Value: value})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) loadDraws(ctx context.Context, b *Backup, parts savedParts) error {
	member, err := b.archive.Open(parts.Draws)
	if err != nil {
		return badBackup(err)
	}
	defer member.Close()
	var content []byte
	soFar := map[Phase]*Tiles{Sampling: {}, Warmup: {}}
	for _, saved := range parts.Tiles {
		t := tile{chain: saved.Chain, firstDraw: saved.FirstDraw, height: saved.Height, width: saved.Width}
		if soFar[saved.Phase] == nil || !soFar[saved.Phase].extend(t) {
			return badBackup(errors.New("its draws are out of order"))
		}
		size := t.height * t.width * valueSize
		content = slices.Grow(content[:0], size)[:size]
		if _, err := io.ReadFull(member, content); err != nil {
			return badBackup(err)
		}
		err := r.writeTile(ctx, saved.Phase, t, func(w io.Writer) error {
			_, err := w.Write(content)
			return errors.Join(err, ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, member)
	return badBackup(err)
}
