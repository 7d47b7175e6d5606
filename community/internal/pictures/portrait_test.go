package pictures

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"slices"
	"testing"

	"golang.org/x/image/draw"
)

// photo is black with a white top left quarter, under an Exif segment with an orientation and a secret.
func photo(t testing.TB, order binary.AppendByteOrder, orientation uint16) []byte {
	drawn := image.NewGray(image.Rect(0, 0, 64, 64))
	draw.Draw(drawn, image.Rect(0, 0, 32, 32), image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, drawn, nil); err != nil {
		t.Fatal(err)
	}
	exif := append([]byte("Exif\x00\x00"), map[binary.AppendByteOrder]string{binary.LittleEndian: "II", binary.BigEndian: "MM"}[order]...)
	exif = order.AppendUint16(order.AppendUint32(order.AppendUint16(exif, 42), 8), 1)
	exif = order.AppendUint32(order.AppendUint16(order.AppendUint16(exif, 0x0112), 3), 1)
	exif = append(order.AppendUint16(exif, orientation), "\x00\x00\x00\x00\x00\x00secret"...)
	return slices.Concat(file.Bytes()[:2], []byte{0xff, 0xe1, 0, byte(len(exif) + 2)}, exif, file.Bytes()[2:])
}

func TestAPhotoIsTurnedUprightAndLosesItsMetadata(t *testing.T) {
	topLeft, topRight, bottomRight, bottomLeft := image.Pt(16, 16), image.Pt(48, 16), image.Pt(48, 48), image.Pt(16, 48)
	for orientation, white := range []image.Point{topLeft, topLeft, topRight, bottomRight, bottomLeft, topLeft, topRight, bottomRight, bottomLeft, topLeft} {
		for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
			made, err := portrait(photo(t, order, uint16(orientation)), 1<<20)
			if err != nil {
				t.Fatal(err)
			}
			decoded, err := jpeg.Decode(bytes.NewReader(made))
			if err != nil {
				t.Fatal(err)
			}
			if red, _, _, _ := decoded.At(white.X, white.Y).RGBA(); red < 0xf000 {
				t.Errorf("orientation %d, %v: %v is not white", orientation, order, white)
			}
			if bytes.Contains(made, []byte("Exif")) || bytes.Contains(made, []byte("secret")) {
				t.Errorf("orientation %d, %v: the metadata is still there", orientation, order)
			}
		}
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(photo(f, binary.BigEndian, 6)[:40])
	f.Add([]byte("Exif\x00\x00II*\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if got := orientation(file); got < 1 || got > 8 {
			t.Errorf("orientation %d", got)
		}
	})
}
