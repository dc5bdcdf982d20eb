//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA everyRow<>+0(SB)/8, $const_everyRow
GLOBL everyRow<>(SB), RODATA|NOPTR, $8

// A mask takes two registers: words 0 to 3, and words 4 to 7.

// ALONG_X puts the mask of the leaf at (0, y-1, z-1), dilated along x, in Y0 and
// Y1, or jumps to empty. R12 is 0 if mask 0 is empty. Y13 to Y15 are the
// product's x. It overwrites Y6 to Y9.
#define ALONG_X(y, z, empty) \
	MOVWLZX      (2*(y*const_cellsPerY+z))(SI), R8;                    \
	MOVWLZX      (2*(const_cellsPerX+y*const_cellsPerY+z))(SI), R9;    \
	MOVWLZX      (2*(2*const_cellsPerX+y*const_cellsPerY+z))(SI), R10; \
	LEAL         (R8)(R9*1), AX;                                       \
	LEAL         (R10)(R12*1), DX;                                     \
	ORL          DX, AX;                                               \
	JZ           empty;                                                \
	SHLL         $6, R8;                                               \
	SHLL         $6, R9;                                               \
	SHLL         $6, R10;                                              \
	VMOVDQU      (BX)(R9*1), Y0;                                       \
	VMOVDQU      32(BX)(R9*1), Y1;                                     \
	VPBROADCASTQ 56(BX)(R8*1), Y6;                                     \
	VPBROADCASTQ (BX)(R10*1), Y7;                                      \
	VPERMQ       $0x90, Y0, Y8;                                        \
	VPERMQ       $0xf9, Y1, Y9;                                        \
	VPBLENDD     $0x03, Y6, Y8, Y8;                                    \
	VPBLENDD     $0xc0, Y7, Y9, Y9;                                    \
	VPAND        8(BX)(R9*1), Y13, Y6;                                 \
	VPAND        24(BX)(R9*1), Y15, Y7;                                \
	VPAND        Y15, Y8, Y8;                                          \
	VPAND        Y13, Y9, Y9;                                          \
	VPAND        Y14, Y0, Y0;                                          \
	VPAND        Y14, Y1, Y1;                                          \
	VPOR         Y6, Y8, Y8;                                           \
	VPOR         Y7, Y9, Y9;                                           \
	VPOR         Y8, Y0, Y0;                                           \
	VPOR         Y9, Y1, Y1

// ADD shifts the words of a mask, and adds the bits that are set in keep to another.
#define ADD(shift, n, from0, from1, keep, to0, to1) \
	shift $n, from0, Y6; \
	shift $n, from1, Y7; \
	VPAND keep, Y6, Y6;  \
	VPAND keep, Y7, Y7;  \
	VPOR  Y6, to0, to0;  \
	VPOR  Y7, to1, to1

// ALONG_XY is ALONG_X for y = 1, into Y2 and Y3, and along y too. Y10 to Y12 are
// the product's y, and R11 is 0 if that is offset 0 alone.
#define ALONG_XY(z, below, above, done) \
	VPXOR Y2, Y2, Y2;                     \
	VPXOR Y3, Y3, Y3;                     \
	ALONG_X(1, z, below);                 \
	VPAND Y11, Y0, Y2;                    \
	VPAND Y11, Y1, Y3;                    \
	ADD(VPSLLQ, 8, Y0, Y1, Y12, Y2, Y3);  \
	ADD(VPSRLQ, 8, Y0, Y1, Y10, Y2, Y3);  \
below:                                    \
	TESTQ R11, R11;                       \
	JZ    done;                           \
	ALONG_X(0, z, above);                 \
	ADD(VPSRLQ, 56, Y0, Y1, Y12, Y2, Y3); \
above:                                    \
	ALONG_X(2, z, done);                  \
	ADD(VPSLLQ, 56, Y0, Y1, Y10, Y2, Y3); \
done:

// func gatherAVX2(out *layout.Mask, cells *around, masks *layout.Mask, products []product)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-48
	MOVQ  cells+8(FP), SI
	MOVQ  masks+16(FP), BX
	MOVQ  products_base+24(FP), DI
	MOVQ  products_len+32(FP), CX
	VPXOR Y4, Y4, Y4
	VPXOR Y5, Y5, Y5

	XORL    R12, R12
	VMOVDQU (BX), Y0
	VPOR    32(BX), Y0, Y0
	VPTEST  Y0, Y0
	SETNE   R12

product:
	VPBROADCASTQ product_x(DI), Y13
	VPBROADCASTQ (product_x+8)(DI), Y14
	VPBROADCASTQ (product_x+16)(DI), Y15
	VPBROADCASTQ product_y(DI), Y10
	VPBROADCASTQ (product_y+8)(DI), Y11
	VPBROADCASTQ (product_y+16)(DI), Y12
	MOVQ         product_y(DI), R11
	ORQ          (product_y+16)(DI), R11
	ALONG_XY(1, below1, above1, done1)
	VPBROADCASTQ (product_z+8)(DI), Y8
	ADD(VPSLLQ, 0, Y2, Y3, Y8, Y4, Y5)
	VPBROADCASTQ everyRow<>(SB), Y9
	VPBROADCASTQ (product_z+16)(DI), Y8
	VPANDN       Y8, Y9, Y8
	ADD(VPSLLQ, 1, Y2, Y3, Y8, Y4, Y5)
	VPSLLQ       $7, Y9, Y9
	VPBROADCASTQ product_z(DI), Y8
	VPANDN       Y8, Y9, Y8
	ADD(VPSRLQ, 1, Y2, Y3, Y8, Y4, Y5)

	CMPQ (product_z+16)(DI), $0
	JEQ  notUp
	ALONG_XY(0, below0, above0, done0)
	VPBROADCASTQ everyRow<>(SB), Y8
	ADD(VPSRLQ, 7, Y2, Y3, Y8, Y4, Y5)

notUp:
	CMPQ product_z(DI), $0
	JEQ  next
	ALONG_XY(2, below2, above2, done2)
	VPBROADCASTQ everyRow<>(SB), Y8
	VPSLLQ       $7, Y8, Y8
	ADD(VPSLLQ, 7, Y2, Y3, Y8, Y4, Y5)

next:
	ADDQ    $product__size, DI
	DECQ    CX
	JNZ     product
	MOVQ    out+0(FP), DI
	VMOVDQU Y4, (DI)
	VMOVDQU Y5, 32(DI)
	VZEROUPPER
	RET

// ALONG_Z sends each row of half a mask through the tables in Y4 and Y5. Y6 has 15 in each byte.
#define ALONG_Z(half) \
	VPSRLQ  $4, half, Y7;   \
	VPAND   Y6, half, half; \
	VPAND   Y6, Y7, Y7;     \
	VPSHUFB half, Y4, half; \
	VPSHUFB Y7, Y5, Y7;     \
	VPOR    Y7, half, half

// Shuffles that fill each of two words with its first byte.
DATA firstBytes<>+0(SB)/8, $0
DATA firstBytes<>+8(SB)/8, $0x0808080808080808
GLOBL firstBytes<>(SB), RODATA|NOPTR, $16

// func relateAVX2(out, in *layout.Mask, x, y, z *Relation)
TEXT ·relateAVX2(SB), NOSPLIT, $0-40
	MOVQ  in+8(FP), SI
	MOVQ  x+16(FP), BX
	MOVQ  Relation_From(BX), AX
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1

word:
	VPBROADCASTQ (SI)(AX*8), Y4
	VPMOVSXBQ    Relation_rows(BX)(AX*8), Y5
	VPMOVSXBQ    (Relation_rows+4)(BX)(AX*8), Y6
	VPAND        Y4, Y5, Y5
	VPAND        Y4, Y6, Y6
	VPOR         Y5, Y0, Y0
	VPOR         Y6, Y1, Y1
	INCQ         AX
	CMPQ         AX, Relation_To(BX)
	JLT          word

	MOVQ           y+24(FP), BX
	MOVQ           Relation_From(BX), AX
	VPBROADCASTB   Relation_From(BX), Y4
	VBROADCASTI128 firstBytes<>(SB), Y5
	VPADDB         Y5, Y4, Y4
	VPBROADCASTQ   everyRow<>(SB), Y8
	VPXOR          Y2, Y2, Y2
	VPXOR          Y3, Y3, Y3

row:
	VPBROADCASTQ Relation_rows(BX)(AX*8), Y7
	VPSHUFB      Y4, Y0, Y5
	VPSHUFB      Y4, Y1, Y6
	VPADDB       Y8, Y4, Y4
	VPAND        Y7, Y5, Y5
	VPAND        Y7, Y6, Y6
	VPOR         Y5, Y2, Y2
	VPOR         Y6, Y3, Y3
	INCQ         AX
	CMPQ         AX, Relation_To(BX)
	JLT          row

	MOVQ           z+32(FP), BX
	VBROADCASTI128 Relation_nibbles(BX), Y4
	VBROADCASTI128 (Relation_nibbles+16)(BX), Y5
	VPSLLQ         $4, Y8, Y6
	VPSUBB         Y8, Y6, Y6
	ALONG_Z(Y2)
	ALONG_Z(Y3)
	MOVQ           out+0(FP), DI
	VMOVDQU        Y2, (DI)
	VMOVDQU        Y3, 32(DI)
	VZEROUPPER
	RET

// PICK deposits the picks from number CX on in a word, and counts them.
#define PICK(word) \
	MOVL    CX, AX;           \
	SHRL    $6, AX;           \
	MOVQ    (BX)(AX*8), DX;   \
	MOVQ    8(BX)(AX*8), R8;  \
	SHRQ    CX, R8, DX;       \
	MOVQ    (8*word)(SI), R8; \
	PDEPQ   R8, DX, DX;       \
	MOVQ    DX, (8*word)(DI); \
	POPCNTQ R8, R8;           \
	ADDL    R8, CX

// func pickAsm(out, in *layout.Mask, picks *Picks)
TEXT ·pickAsm(SB), NOSPLIT, $0-24
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), SI
	MOVQ picks+16(FP), BX
	XORL CX, CX
	PICK(0)
	PICK(1)
	PICK(2)
	PICK(3)
	PICK(4)
	PICK(5)
	PICK(6)
	PICK(7)
	RET
