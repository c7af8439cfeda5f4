package exchange

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// BundleFormat is the version of the bundles that this build writes.
//
// Format 2 lists the checksums of its parts, and its warm-up may have other columns
// than the leading ones.
const BundleFormat = 2

// A bundle is a zip archive of a manifest, the fit's entries, and one file of
// draws for each phase of each chain: row after row of little-endian float64.
const (
	manifestPath  = "mixwell.json"
	entriesFolder = "entries/"
	// mostEntries and mostEntryBytes bound what is held in memory.
	mostEntries    = 10_000
	mostEntryBytes = 3 << 30
)

// Manifest describes a bundle.
type Manifest struct {
	Format int `json:"format"`
	// Fit is the description of the fit, which the caller interprets.
	Fit         json.RawMessage `json:"fit"`
	Width       int             `json:"width"`
	WarmupWidth int             `json:"warmup_width"`
	Chains      int             `json:"chains"`
	// Checksums holds the CRC-32 of every other member, by its path. The archive's
	// own cannot show that one is missing, renamed or another bundle's.
	Checksums map[string]uint32 `json:"checksums"`
}

func drawsPath(chain int, warmup bool) string {
	if warmup {
		return fmt.Sprintf("warmup/%d", chain+1)
	}
	return fmt.Sprintf("draws/%d", chain+1)
}

// WriteBundle writes a whole fit. rows passes each draw of one phase of a chain to visit.
func WriteBundle(w io.Writer, m Manifest, entries []entry.Entry, rows func(chain int, warmup bool, visit func([]float64) error) error) error {
	buffered := bufio.NewWriterSize(w, 1<<18)
	archive := zip.NewWriter(buffered)
	m.Format, m.Checksums = BundleFormat, map[string]uint32{}
	add := func(path string, method uint16, write func(io.Writer) error) error {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: path, Method: method})
		if err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		err = write(io.MultiWriter(member, sum))
		m.Checksums[path] = sum.Sum32()
		return err
	}
	for _, e := range entries {
		err := add(entriesFolder+string(e.Kind)+"/"+url.QueryEscape(e.Name), zip.Deflate, func(w io.Writer) error {
			_, err := w.Write(e.Value)
			return err
		})
		if err != nil {
			return err
		}
	}
	for i := range 2 * m.Chains {
		chain, warmup := i/2, i%2 == 0
		// Draws are left uncompressed, since random digits do not shrink.
		err := add(drawsPath(chain, warmup), zip.Store, func(w io.Writer) error { return rows(chain, warmup, rowWriter(w)) })
		if err != nil {
			return err
		}
	}
	err := add(manifestPath, zip.Deflate, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(m)
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), buffered.Flush())
}

func rowWriter(w io.Writer) func(row []float64) error {
	return func(row []float64) error {
		_, err := w.Write(entry.Bytes(row))
		return err
	}
}

// Bundle is an open bundle.
type Bundle struct {
	Manifest
	Entries []entry.Entry
	archive *zip.Reader
}

// OpenBundle reads all of a bundle but its draws. It returns nil for a file of
// another kind.
func OpenBundle(file File) (*Bundle, error) {
	if !file.startsWith("PK\x03\x04") {
		return nil, nil
	}
	archive, err := zip.NewReader(file.Content, file.Content.Size())
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or incomplete: %w", file.Name, err)
	}
	manifest, err := archive.Open(manifestPath)
	if err != nil {
		if slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == drawsPath(0, false) }) {
			return nil, fmt.Errorf("%s is a damaged bundle: %w", file.Name, err)
		}
		return nil, nil // a workbook, perhaps
	}
	defer manifest.Close()
	b := &Bundle{archive: archive}
	if err := b.read(file, manifest); err != nil {
		return nil, inFile(file.Name, err)
	}
	return b, nil
}

func (b *Bundle) read(file File, manifest io.Reader) error {
	// archive/zip fails on a member that is longer than it says, so these sizes bind.
	var all, held float64
	for _, member := range b.archive.File {
		all += float64(member.UncompressedSize64)
		if member.Name == manifestPath || strings.HasPrefix(member.Name, entriesFolder) {
			held += float64(member.UncompressedSize64)
		}
	}
	if all > float64(file.mostUnpacked()) {
		return fmt.Errorf("it unpacks to %.0f MB, and the limit for its size is %d MB", all/(1<<20), file.mostUnpacked()>>20)
	}
	if held > mostEntryBytes || len(b.archive.File) > mostEntries {
		return fmt.Errorf("it has %d parts, with %.0f MB besides the draws; the limits are %d and %d MB", len(b.archive.File), held/(1<<20), mostEntries, mostEntryBytes>>20)
	}
	content, err := io.ReadAll(manifest) // whose checksum is tested at its end
	if err == nil {
		err = json.Unmarshal(content, &b.Manifest)
	}
	if b.Format > BundleFormat {
		return fmt.Errorf("it was made by a newer version of mixwell (format %d; this one reads up to %d): upgrade mixwell to import it", b.Format, BundleFormat)
	}
	if err != nil || b.Format < 1 || b.Width < 1 || b.WarmupWidth < 0 || b.WarmupWidth > b.Width {
		return errors.Join(errors.New("its manifest is damaged"), err)
	}
	if err := b.checkMembers(); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	for _, member := range b.archive.File {
		if path, ok := strings.CutPrefix(member.Name, entriesFolder); ok && !member.FileInfo().IsDir() {
			e, err := readEntry(member, path)
			if err != nil {
				return fmt.Errorf("%s is damaged: %w", member.Name, err)
			}
			b.Entries = append(b.Entries, e)
		}
	}
	return nil
}

// checkMembers compares the archive's list with the manifest's. archive/zip
// compares each member with the former as it is read.
func (b *Bundle) checkMembers() error {
	found := map[string]bool{}
	for _, member := range b.archive.File {
		want, listed := b.Checksums[member.Name]
		if listed && want != member.CRC32 {
			return fmt.Errorf("%s does not match its checksum", member.Name)
		}
		found[member.Name] = true
	}
	for path := range b.Checksums {
		if !found[path] {
			return fmt.Errorf("%s is missing", path)
		}
	}
	return nil
}

func readEntry(member *zip.File, path string) (e entry.Entry, err error) {
	kind, name, _ := strings.Cut(path, "/")
	e.Kind = entry.Kind(kind)
	e.Name, err = url.QueryUnescape(name)
	if err != nil {
		return e, err
	}
	content, err := member.Open()
	if err != nil {
		return e, err
	}
	defer content.Close()
	e.Value, err = io.ReadAll(content)
	return e, err
}

// ReadDraws passes the bundle's draws to the sink. The caller declares the
// variables, having checked that there are Width of them.
func (b *Bundle) ReadDraws(ctx context.Context, sink Sink) (err error) {
	for chain := 0; chain < b.Chains && err == nil; chain++ {
		err = b.readChain(ctx, sink, chain, false, b.Width)
		if err == nil && b.WarmupWidth > 0 {
			err = b.readChain(ctx, sink, chain, true, b.WarmupWidth)
		}
	}
	return err
}

func (b *Bundle) readChain(ctx context.Context, sink Sink, chain int, warmup bool, width int) error {
	out, err := sink.Chain(chain, warmup, width)
	if err != nil {
		return err
	}
	member, err := b.archive.Open(drawsPath(chain, warmup))
	if err != nil {
		return fmt.Errorf("the bundle is damaged: %w", err)
	}
	defer member.Close()
	content, row := bufio.NewReaderSize(member, 1<<18), make([]float64, width)
	for {
		if _, err := io.ReadFull(content, entry.Bytes(row)); errors.Is(err, io.EOF) {
			return out.Flush(ctx)
		} else if err != nil {
			return fmt.Errorf("the draws of chain %d are damaged: %w", chain+1, err)
		}

		if err := out.Append(ctx, row); err != nil {
			return err
		}
	}
}
