package pictures

import (
	"bytes"
	"encoding/binary"
	"image"
	_ "image/gif"
	"image/jpeg"
	_ "image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"

	"github.com/newslett/newslett/pkg/problem"
)

const maxSide = 400

// portrait returns the middle square of a picture as a small, upright JPEG.
// Only pixels are carried over, so no metadata is.
func portrait(original []byte, maxPixels int64) ([]byte, error) {
	unreadable := problem.Invalid.Errorf("the body must be a whole JPEG, PNG, GIF or WebP picture")
	size, _, err := image.DecodeConfig(bytes.NewReader(original))
	if err != nil {
		return nil, unreadable
	}
	if int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, problem.TooLarge.Errorf("the picture is %d by %d, over the limit of %d pixels (max-picture-pixels)", size.Width, size.Height, maxPixels)
	}
	decoded, _, err := image.Decode(bytes.NewReader(original))
	if err != nil || decoded.Bounds().Empty() {
		return nil, unreadable
	}
	whole := decoded.Bounds()
	side := min(whole.Dx(), whole.Dy())
	square := image.Rect(0, 0, side, side).Add(whole.Min).Add(whole.Size().Sub(image.Pt(side, side)).Div(2))
	if side > 3*maxSide { // the good filter takes time and memory by the size of its source
		rough := scale(draw.ApproxBiLinear, decoded, square, 3*maxSide)
		decoded, square = rough, rough.Bounds()
	}
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, upright(scale(draw.CatmullRom, decoded, square, min(side, maxSide)), orientation(original)), &jpeg.Options{Quality: 85})
	return encoded.Bytes(), err
}

// scale draws on white, since a JPEG has no transparency.
func scale(with draw.Scaler, source image.Image, square image.Rectangle, side int) *image.RGBA {
	scaled := image.NewRGBA(image.Rect(0, 0, side, side))
	draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
	with.Scale(scaled, scaled.Rect, source, square, draw.Over, nil)
	return scaled
}

// upright undoes one of Exif's eight orientations. Phones store a photo as the
// sensor had it, so with its metadata gone it would lie on its side.
func upright(square *image.RGBA, orientation int) *image.RGBA {
	turned, last := image.NewRGBA(square.Rect), square.Rect.Dx()-1
	for y := range last + 1 {
		for x := range last + 1 {
			from := [8]image.Point{{x, y}, {last - x, y}, {last - x, last - y}, {x, last - y}, {y, x}, {y, last - x}, {last - y, last - x}, {last - y, x}}[orientation-1]
			turned.SetRGBA(x, y, square.RGBAAt(from.X, from.Y))
		}
	}
	return turned
}

// orientation returns that of a JPEG's Exif segment, from 1 to 8.
func orientation(file []byte) int {
	const asStored, tag, entrySize, segmentSize = 1, 0x0112, 12, 1 << 16
	_, tiff, _ := bytes.Cut(file[:min(len(file), segmentSize)], []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return asStored
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff)-2)):]
	for left, entries := order.Uint16(directory), directory[2:]; left > 0 && len(entries) >= entrySize; left, entries = left-1, entries[entrySize:] {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == tag && 1 <= value && value <= 8 {
			return int(value)
		}
	}
	return asStored
}
