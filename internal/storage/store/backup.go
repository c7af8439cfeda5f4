package store

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// A backup is a zip archive of a manifest and of numbered parts, each an entry, an
// upload or the tiles of a fit end to end. It is the same for both databases.
const (
	backupManifest = "mixwell-backup.json"
	backupFormat   = 1
)

type manifest struct {
	Format  int           `json:"format"`
	Fits    []SavedFit    `json:"fits"`
	Uploads []savedUpload `json:"uploads"`
}

// SavedFit is a fit in a backup.
type SavedFit struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Status   Status `json:"status"`
	Created  int64  `json:"created"`
	Deleted  int64  `json:"deleted,omitempty"`
	Info     []byte `json:"info"`
	Progress []byte `json:"progress,omitempty"`
	savedParts
}

type savedParts struct {
	Entries []savedEntry `json:"entries"`
	Draws   string       `json:"draws,omitempty"`
	Tiles   []savedTile  `json:"tiles,omitempty"`
}

type savedEntry struct {
	Kind entry.Kind `json:"kind"`
	Name string     `json:"name"`
	Part string     `json:"part"`
}

type savedTile struct {
	Phase     Phase `json:"phase"`
	Chain     int   `json:"chain"`
	FirstDraw int   `json:"first_draw"`
	Height    int   `json:"height"`
	Width     int   `json:"width"`
}

type savedUpload struct {
	Upload
	Part string `json:"part"`
}

// BackupReport says what a backup holds.
type BackupReport struct {
	Fits    int `json:"fits"`
	InBin   int `json:"in_bin"`
	Uploads int `json:"uploads"`
	// Unfinished names the fits that were queued or running. Only their inputs and
	// attachments are saved.
	Unfinished []string `json:"unfinished,omitempty"`
	// Skipped says what was left out as damaged.
	Skipped []string `json:"skipped,omitempty"`
}

// backupWriter writes one backup.
type backupWriter struct {
	store       *Store
	archive     *zip.Writer
	skipDamaged bool
	parts       int
	// saved holds the fits so far, as they were. One that is nil was damaged.
	saved  map[attempt]*savedParts
	report BackupReport
}

// attempt is a state of a fit in which its draws do not change.
type attempt struct {
	fit, run string
	active   bool
}

func attemptOf(f Fit) attempt {
	if f.Status.Active() {
		return attempt{fit: f.ID, active: true}
	}
	return attempt{fit: f.ID, run: f.Run}
}

// Backup writes every fit, the bin and the uploads, checking all that it reads.
// It takes no lock, so that work goes on. The backup has the fits as one moment
// listed them: if one is removed or run again meanwhile, it takes a later moment.
func (s *Store) Backup(ctx context.Context, w io.Writer, skipDamaged bool) (*BackupReport, error) {
	buffered := bufio.NewWriterSize(w, 1<<18)
	b := &backupWriter{store: s, archive: zip.NewWriter(buffered), skipDamaged: skipDamaged, saved: map[attempt]*savedParts{}}
	m := manifest{Format: backupFormat}
	var err error
	for again := true; again; again = errors.Is(err, entry.ErrNotFound) {
		m.Fits, err = b.saveFits(ctx)
	}
	if err != nil {
		return nil, err
	}
	m.Uploads, err = b.saveUploads(ctx)
	if err != nil {
		return nil, err
	}
	member, err := b.archive.Create(backupManifest)
	if err == nil {
		err = json.NewEncoder(member).Encode(m)
	}
	if err != nil {
		return nil, err
	}
	return &b.report, errors.Join(b.archive.Close(), buffered.Flush())
}

// saveFits returns ErrNotFound if the list that it began with has become stale.
func (b *backupWriter) saveFits(ctx context.Context) (all []SavedFit, err error) {
	fits, err := b.store.All(ctx)
	if err != nil {
		return nil, err
	}
	b.report = BackupReport{Skipped: b.report.Skipped}
	for _, f := range fits {
		parts, seen := b.saved[attemptOf(f)]
		if !seen {
			parts, err = b.saveFit(ctx, f)
			if b.fatal(fmt.Sprintf("fit %q", f.Name), err) {
				return nil, err
			}
			b.saved[attemptOf(f)] = parts
		}
		if parts == nil {
			continue
		}
		if f.Deleted != 0 {
			b.report.InBin++
		} else {
			b.report.Fits++
		}
		if f.Status.Active() {
			f.Status, f.Progress = Interrupted, nil
			b.report.Unfinished = append(b.report.Unfinished, f.Name)
		}
		all = append(all, SavedFit{f.ID, f.Name, f.Status, f.Created, f.Deleted, f.Info, f.Progress, *parts})
	}
	return all, nil
}

// fatal reports whether an error ends the backup, and notes one that does not.
func (b *backupWriter) fatal(what string, err error) bool {
	if b.skipDamaged && errors.Is(Explain(err), entry.ErrDamaged) {
		b.report.Skipped = append(b.report.Skipped, what)
		return false
	}
	return err != nil
}

func (b *backupWriter) saveFit(ctx context.Context, f Fit) (*savedParts, error) {
	if f.Damage != nil {
		return nil, f.Damage
	}
	entries, err := b.store.Entries(ctx, f.ID)
	if err != nil {
		return nil, err
	}
	parts := &savedParts{}
	for _, e := range entries {
		if e.Kind == entry.Output && f.Status.Active() {
			continue
		}
		part, err := b.saveValue(e.Value)
		if err != nil {
			return nil, err
		}
		parts.Entries = append(parts.Entries, savedEntry{e.Kind, e.Name, part})
	}
	if !f.Status.Active() {
		if err := b.saveDraws(ctx, f.Run, parts); err != nil {
			return nil, err
		}
	}
	// Reading a fit that has gone finds nothing, without an error.
	now, err := b.store.ByID(ctx, f.ID)
	if err == nil && !f.Status.Active() && now.Run != f.Run {
		err = errRemoved
	}
	if err != nil {
		return nil, err
	}
	return parts, nil
}

func (b *backupWriter) newPart(method uint16) (name string, w io.Writer, err error) {
	b.parts++
	name = fmt.Sprint("parts/", b.parts)
	w, err = b.archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
	return name, w, err
}

func (b *backupWriter) saveValue(value []byte) (part string, err error) {
	part, w, err := b.newPart(zip.Deflate)
	if err == nil {
		_, err = w.Write(value)
	}
	return part, err
}

func (b *backupWriter) saveDraws(ctx context.Context, run string, parts *savedParts) error {
	part, w, err := b.newPart(zip.Store) // random digits do not shrink
	if err != nil {
		return err
	}
	parts.Draws = part
	return b.store.eachTile(ctx, run, func(phase Phase, t tile, content []byte) error {
		parts.Tiles = append(parts.Tiles, savedTile{phase, t.chain, t.firstDraw, t.height, t.width})
		_, err := w.Write(content)
		return err
	})
}

func (b *backupWriter) saveUploads(ctx context.Context) (all []savedUpload, err error) {
	uploads, err := b.store.Uploads(ctx)
	if err != nil {
		return nil, err
	}
	for _, u := range uploads {
		_, content, err := b.store.GetUpload(ctx, u.ID)
		if !errors.Is(err, entry.ErrNotFound) && b.fatal(fmt.Sprintf("upload %q", u.Name), err) {
			return nil, err
		}
		if err != nil {
			continue
		}
		part, err := b.saveValue(content)
		if err != nil {
			return nil, err
		}
		all = append(all, savedUpload{u, part})
	}
	b.report.Uploads = len(all)
	return all, nil
}
