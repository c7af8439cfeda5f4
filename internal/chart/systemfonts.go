package chart

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// systemFonts looks where Linux, macOS and Windows keep fonts.
var systemFonts = sync.OnceValue(func() *eastAsianFonts {
	return findEastAsianFonts(strings.Split(os.ExpandEnv("/usr/share/fonts|/usr/local/share/fonts|$HOME/.local/share/fonts|$HOME/.fonts|"+
		"/System/Library/Fonts|/Library/Fonts|$HOME/Library/Fonts|$WINDIR/Fonts|$LOCALAPPDATA/Microsoft/Windows/Fonts"), "|"))
})

// eastAsianFonts are the usual ones for Chinese, Japanese and Korean, which are too large to embed. Each is read
// when those before it lack a character. sfnt cannot read them all: it refuses the unaligned tables of WenQuanYi.
type eastAsianFonts struct {
	mu    sync.Mutex // a face has caches
	faces []func() *font.Face
}

func findEastAsianFonts(folders []string) *eastAsianFonts {
	fonts := &eastAsianFonts{}
	prefixes := strings.Split("notosanscjk-regular,notosanscjk-vf,notosanscjksc-regular,notosanscjkjp-regular,notosanssc-regular,"+
		"notosanstc-regular,notosansjp-regular,notosanskr-regular,sourcehansans-regular,wqy-,droidsansfallback,ipag.,ipaexg.,nanumgothic.,"+
		"pingfang,hiragino sans gb,applesdgothicneo,arial unicode,msyh.,msjh.,yugothr.,meiryo.,malgun.", ",")
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			name := strings.ToLower(filepath.Base(path))
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				fonts.faces = append(fonts.faces, sync.OnceValue(func() *font.Face { return firstFace(path) }))
			}
			return nil
		})
	}
	return fonts
}

// firstFace returns nil for a file that cannot be read.
func firstFace(path string) *font.Face {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	loaders, err := opentype.NewLoaders(file)
	if err != nil || len(loaders) == 0 {
		return nil
	}
	first, err := font.NewFont(loaders[0])
	if err != nil {
		return nil
	}
	return font.NewFace(first)
}

// outline returns that of a character as sfnt would at the size em, or else the fallback.
func (e *eastAsianFonts) outline(char rune, fallback sfnt.Segments) (pieces sfnt.Segments) {
	e.mu.Lock()
	defer e.mu.Unlock()
	at := slices.IndexFunc(e.faces, func(face func() *font.Face) bool {
		if face() == nil {
			return false
		}
		_, has := face().NominalGlyph(char)
		return has
	})
	if at < 0 {
		return fallback
	}
	face := e.faces[at]()
	index, _ := face.NominalGlyph(char)
	drawn, _ := face.GlyphDataOutline(index)
	scale := 64 * em / float32(face.Upem())
	for _, segment := range drawn.Segments {
		piece := sfnt.Segment{Op: sfnt.SegmentOp(segment.Op)} // both count move, line, quadratic, cubic
		for i, p := range segment.Args {
			piece.Args[i] = fixed.Point26_6{X: fixed.Int26_6(scale * p.X), Y: fixed.Int26_6(-scale * p.Y)}
		}
		pieces = append(pieces, piece)
	}
	return pieces
}
