//go:build !purego

#include "go_asm.h"
#include "asm_amd64.h"

// Binning always takes the full matrix: zeros off the diagonal change no voxel,
// and the loops wait for memory either way. Each load prefetches the next block.

// func load32AVX2(b *Block, rows unsafe.Pointer, pitch, n int)
TEXT ·load32AVX2(SB), NOSPLIT, $0-32
	MOVQ   b+0(FP), DI
	MOVQ   rows+8(FP), SI
	MOVQ   pitch+16(FP), BX
	MOVQ   n+24(FP), CX
	LEAQ   (BX)(BX*2), R8
	IMUL3Q $const_BlockSize, BX, R9
	XORL   AX, AX

loop:
	LEAQ        (SI)(BX*4), DX
	PREFETCHT0  (SI)(R9*1)
	PREFETCHT0  (DX)(R9*1)
	VMOVDQU     (SI), X0
	VMOVDQU     (SI)(BX*1), X1
	VMOVDQU     (SI)(BX*2), X2
	VMOVDQU     (SI)(R8*1), X3
	VINSERTI128 $1, (DX), Y0, Y0
	VINSERTI128 $1, (DX)(BX*1), Y1, Y1
	VINSERTI128 $1, (DX)(BX*2), Y2, Y2
	VINSERTI128 $1, (DX)(R8*1), Y3, Y3
	TRANSPOSE
	VMOVDQU     Y0, Block_X(DI)(AX*4)
	VMOVDQU     Y1, Block_Y(DI)(AX*4)
	VMOVDQU     Y2, Block_Z(DI)(AX*4)
	LEAQ        (SI)(BX*8), SI
	NEXT(8, loop)
	VZEROUPPER
	RET

// AXIS32 bins the offsets in Y0 to Y2 by a row of the inverse at R10, and
// clears the lanes of Y5 that leave int32.
#define AXIS32(row, column) \
	VBROADCASTSS (12*row+8)(R10), Y3; \
	VMULPS       Y3, Y2, Y3;          \
	VBROADCASTSS (12*row+4)(R10), Y4; \
	VFMADD231PS  Y4, Y1, Y3;          \
	VBROADCASTSS (12*row)(R10), Y4;   \
	VFMADD231PS  Y4, Y0, Y3;          \
	VADDPS       Y12, Y3, Y3;         \
	VCMPPS       AT_LEAST, Y13, Y3, Y4; \
	VANDPS       Y4, Y5, Y5;          \
	VCMPPS       LESS, Y14, Y3, Y4;   \
	VANDPS       Y4, Y5, Y5;          \
	VROUNDPS     FLOOR, Y3, Y3;       \
	VCVTTPS2DQ   Y3, Y3;              \
	VMOVDQU      Y3, column(DI)(AX*4)

// func bin32AVX2(b *Block, inverse *[9]float32, translation *[3]float32, bias float32)
TEXT ·bin32AVX2(SB), NOSPLIT, $0-28
	MOVQ         b+0(FP), DI
	MOVQ         inverse+8(FP), R10
	MOVQ         translation+16(FP), DX
	VBROADCASTSS (DX), Y9
	VBROADCASTSS 4(DX), Y10
	VBROADCASTSS 8(DX), Y11
	VBROADCASTSS bias+24(FP), Y12
	SPLAT32(LEAST32, X13, Y13)
	SPLAT32(END32, X14, Y14)
	MOVQ         Block_N(DI), CX
	LEAQ         Block_Flags(DI), R11
	XORL         AX, AX

loop:
	VMOVUPS   Block_X(DI)(AX*4), Y0
	VMOVUPS   Block_Y(DI)(AX*4), Y1
	VMOVUPS   Block_Z(DI)(AX*4), Y2
	VSUBPS    Y9, Y0, Y0
	VSUBPS    Y10, Y1, Y1
	VSUBPS    Y11, Y2, Y2
	VPCMPEQD  Y5, Y5, Y5
	AXIS32(0, Block_X)
	AXIS32(1, Block_Y)
	AXIS32(2, Block_Z)
	VMOVMSKPS Y5, DX
	MOVB      DX, (R11)
	INCQ      R11
	NEXT(8, loop)
	VZEROUPPER
	RET

#define AXIS64(row, column) \
	VBROADCASTSD (24*row+16)(R10), Y3; \
	VMULPD       Y3, Y2, Y3;           \
	VBROADCASTSD (24*row+8)(R10), Y4;  \
	VFMADD231PD  Y4, Y1, Y3;           \
	VBROADCASTSD (24*row)(R10), Y4;    \
	VFMADD231PD  Y4, Y0, Y3;           \
	VADDPD       Y12, Y3, Y3;          \
	VCMPPD       AT_LEAST, Y13, Y3, Y4; \
	VANDPD       Y4, Y5, Y5;           \
	VCMPPD       LESS, Y14, Y3, Y4;    \
	VANDPD       Y4, Y5, Y5;           \
	VROUNDPD     FLOOR, Y3, Y3;        \
	VCVTTPD2DQY  Y3, X3;               \
	VMOVDQU      X3, column(DI)(AX*4)

// FOUR64 bins the four rows at SI and moves past them. It loads x,y and y,z, so
// that it reads nothing beyond z.
#define FOUR64(flags) \
	PREFETCHT0  (SI)(R9*1);            \
	PREFETCHT0  64(SI)(R9*1);          \
	VMOVUPD     (SI), X1;              \
	VMOVUPD     (SI)(BX*1), X3;        \
	VINSERTF128 $1, (SI)(BX*2), Y1, Y1; \
	VINSERTF128 $1, (SI)(R8*1), Y3, Y3; \
	VMOVUPD     8(SI), X2;             \
	VMOVUPD     8(SI)(BX*1), X4;       \
	VINSERTF128 $1, 8(SI)(BX*2), Y2, Y2; \
	VINSERTF128 $1, 8(SI)(R8*1), Y4, Y4; \
	VUNPCKLPD   Y3, Y1, Y0;            \
	VUNPCKHPD   Y3, Y1, Y1;            \
	VUNPCKHPD   Y4, Y2, Y2;            \
	VSUBPD      Y9, Y0, Y0;            \
	VSUBPD      Y10, Y1, Y1;           \
	VSUBPD      Y11, Y2, Y2;           \
	VPCMPEQD    Y5, Y5, Y5;            \
	AXIS64(0, Block_X);                \
	AXIS64(1, Block_Y);                \
	AXIS64(2, Block_Z);                \
	VMOVMSKPD   Y5, flags;             \
	LEAQ        (SI)(BX*4), SI

// func bin64AVX2(b *Block, rows unsafe.Pointer, pitch, n int, inverse *[9]float64, translation *[3]float64, bias float64)
TEXT ·bin64AVX2(SB), NOSPLIT, $0-56
	MOVQ         b+0(FP), DI
	MOVQ         rows+8(FP), SI
	MOVQ         pitch+16(FP), BX
	MOVQ         n+24(FP), CX
	MOVQ         inverse+32(FP), R10
	MOVQ         translation+40(FP), DX
	VBROADCASTSD (DX), Y9
	VBROADCASTSD 8(DX), Y10
	VBROADCASTSD 16(DX), Y11
	VBROADCASTSD bias+48(FP), Y12
	SPLAT64(LEAST64, X13, Y13)
	SPLAT64(END64, X14, Y14)
	LEAQ         (BX)(BX*2), R8
	IMUL3Q       $const_BlockSize, BX, R9
	LEAQ         Block_Flags(DI), R11
	XORL         AX, AX

loop:
	FOUR64(R12)
	ADDQ $4, AX
	FOUR64(DX)
	SHLL $4, DX
	ORL  R12, DX
	MOVB DX, (R11)
	INCQ R11
	NEXT(4, loop)
	VZEROUPPER
	RET

// Lane i holds 3i: where x of row i lies among packed rows.
DATA thirds<>+0(SB)/8, $0x15120f0c09060300
DATA thirds<>+8(SB)/8, $0x2d2a2724211e1b18
GLOBL thirds<>(SB), RODATA|NOPTR, $16

// GATHER_AXIS stores an axis of the eight packed rows in Y0 to Y2. Its elements lie
// in lanes that differ, so two blends bring them together and index sorts them.
#define GATHER_AXIS(fromSecond, fromThird, index, column) \
	VPBLENDD $fromSecond, Y1, Y0, Y3; \
	VPBLENDD $fromThird, Y2, Y3, Y3;  \
	VPERMD   Y3, index, Y3;           \
	VMOVDQU  Y3, (column)(DI)(AX*4)

#define EIGHT_PACKED(row) \
	VMOVDQU (12*row)(SI), Y0;                   \
	VMOVDQU (12*row+32)(SI), Y1;                \
	VMOVDQU (12*row+64)(SI), Y2;                \
	GATHER_AXIS(0x92, 0x24, Y6, Block_X+4*row); \
	GATHER_AXIS(0x24, 0x49, Y7, Block_Y+4*row); \
	GATHER_AXIS(0x49, 0x92, Y8, Block_Z+4*row)

// func loadPacked32AVX2(b *Block, rows unsafe.Pointer, n int)
TEXT ·loadPacked32AVX2(SB), NOSPLIT, $0-24
	MOVQ      b+0(FP), DI
	MOVQ      rows+8(FP), SI
	MOVQ      n+16(FP), CX
	VPMOVZXBD thirds<>(SB), Y6
	SPLAT32(1, X0, Y0)
	VPADDD    Y0, Y6, Y7
	VPADDD    Y0, Y7, Y8
	XORL      AX, AX

loop:
	PREFETCHT0 (12*const_BlockSize)(SI)
	PREFETCHT0 (12*const_BlockSize+64)(SI)
	PREFETCHT0 (12*const_BlockSize+128)(SI)
	EIGHT_PACKED(0)
	EIGHT_PACKED(8)
	ADDQ       $192, SI
	NEXT(16, loop)
	VZEROUPPER
	RET

// COLUMN picks the elements at index from Z3, Z4 and Z5. The lanes in k are those of Z5.
#define COLUMN(permute2, permute, index, k, to) \
	VMOVDQA64 Z3, to;        \
	permute2  Z4, index, to; \
	permute   Z5, index, k, to

// LOAD_PACKED loads three vectors at SI and moves past them.
#define LOAD_PACKED(pitch) \
	PREFETCHT0 (pitch*const_BlockSize)(SI);     \
	PREFETCHT0 (pitch*const_BlockSize+64)(SI);  \
	PREFETCHT0 (pitch*const_BlockSize+128)(SI); \
	VMOVDQU64  (SI), Z3;                        \
	VMOVDQU64  64(SI), Z4;                      \
	VMOVDQU64  128(SI), Z5;                     \
	ADDQ       $192, SI

// func loadPacked32AVX512(b *Block, rows unsafe.Pointer, n int)
TEXT ·loadPacked32AVX512(SB), NOSPLIT, $0-24
	MOVQ      b+0(FP), DI
	MOVQ      rows+8(FP), SI
	MOVQ      n+16(FP), CX
	VPMOVZXBD thirds<>(SB), Z6
	SPLAT32(1, X0, Z0)
	VPADDD    Z0, Z6, Z7
	VPADDD    Z0, Z7, Z8
	MOVL      $0xf800, DX         // 3i and 3i+1 reach 32 at lane 11
	KMOVW     DX, K1
	MOVL      $0xfc00, DX         // 3i+2 at lane 10
	KMOVW     DX, K2
	XORL      AX, AX

loop:
	LOAD_PACKED(12)
	COLUMN(VPERMT2D, VPERMD, Z6, K1, Z0)
	COLUMN(VPERMT2D, VPERMD, Z7, K1, Z1)
	COLUMN(VPERMT2D, VPERMD, Z8, K2, Z2)
	VMOVDQU32 Z0, Block_X(DI)(AX*4)
	VMOVDQU32 Z1, Block_Y(DI)(AX*4)
	VMOVDQU32 Z2, Block_Z(DI)(AX*4)
	NEXT(16, loop)
	VZEROUPPER
	RET

// WIDE_AXIS32 is AXIS32 with the flags in K3.
#define WIDE_AXIS32(row, column) \
	VMULPS.BCST      (12*row+8)(R10), Z2, Z3; \
	VFMADD231PS.BCST (12*row+4)(R10), Z1, Z3; \
	VFMADD231PS.BCST (12*row)(R10), Z0, Z3;   \
	VADDPS           Z12, Z3, Z3;             \
	VCMPPS           AT_LEAST, Z13, Z3, K3, K3; \
	VCMPPS           LESS, Z14, Z3, K3, K3;   \
	VCVTPS2DQ.RD_SAE Z3, Z3;                  \
	VMOVDQU32        Z3, column(DI)(AX*4)

// func bin32AVX512(b *Block, inverse *[9]float32, translation *[3]float32, bias float32)
TEXT ·bin32AVX512(SB), NOSPLIT, $0-28
	MOVQ b+0(FP), DI
	MOVQ inverse+8(FP), R10
	MOVQ translation+16(FP), R12
	VBROADCASTSS bias+24(FP), Z12
	SPLAT32(LEAST32, X13, Z13)
	SPLAT32(END32, X14, Z14)
	MOVQ Block_N(DI), CX
	LEAQ Block_Flags(DI), R11
	XORL AX, AX

loop:
	VMOVUPS     Block_X(DI)(AX*4), Z0
	VMOVUPS     Block_Y(DI)(AX*4), Z1
	VMOVUPS     Block_Z(DI)(AX*4), Z2
	VSUBPS.BCST (R12), Z0, Z0
	VSUBPS.BCST 4(R12), Z1, Z1
	VSUBPS.BCST 8(R12), Z2, Z2
	KXNORW      K0, K0, K3
	WIDE_AXIS32(0, Block_X)
	WIDE_AXIS32(1, Block_Y)
	WIDE_AXIS32(2, Block_Z)
	KMOVW       K3, (R11)
	ADDQ        $2, R11
	NEXT(16, loop)
	VZEROUPPER
	RET

#define WIDE_AXIS64(row, column) \
	VMULPD.BCST      (24*row+16)(R10), Z2, Z3; \
	VFMADD231PD.BCST (24*row+8)(R10), Z1, Z3;  \
	VFMADD231PD.BCST (24*row)(R10), Z0, Z3;    \
	VADDPD           Z12, Z3, Z3;              \
	VCMPPD           AT_LEAST, Z13, Z3, K3, K3; \
	VCMPPD           LESS, Z14, Z3, K3, K3;    \
	VCVTPD2DQ.RD_SAE Z3, Y3;                   \
	VMOVDQU          Y3, column(DI)(AX*4)

// func binPacked64AVX512(b *Block, rows unsafe.Pointer, n int, inverse *[9]float64, translation *[3]float64, bias float64)
TEXT ·binPacked64AVX512(SB), NOSPLIT, $0-48
	MOVQ      b+0(FP), DI
	MOVQ      rows+8(FP), SI
	MOVQ      n+16(FP), CX
	MOVQ      inverse+24(FP), R10
	MOVQ      translation+32(FP), R12
	VBROADCASTSD bias+40(FP), Z12
	SPLAT64(LEAST64, X13, Z13)
	SPLAT64(END64, X14, Z14)
	VPMOVZXBQ thirds<>(SB), Z6
	SPLAT64(1, X0, Z0)
	VPADDQ    Z0, Z6, Z7
	VPADDQ    Z0, Z7, Z8
	MOVL      $0xc0, DX               // 3i reaches 16 at lane 6
	KMOVW     DX, K1
	MOVL      $0xe0, DX               // 3i+1 and 3i+2 at lane 5
	KMOVW     DX, K2
	LEAQ      Block_Flags(DI), R11
	XORL      AX, AX

loop:
	LOAD_PACKED(24)
	COLUMN(VPERMT2Q, VPERMQ, Z6, K1, Z0)
	COLUMN(VPERMT2Q, VPERMQ, Z7, K2, Z1)
	COLUMN(VPERMT2Q, VPERMQ, Z8, K2, Z2)
	VSUBPD.BCST (R12), Z0, Z0
	VSUBPD.BCST 8(R12), Z1, Z1
	VSUBPD.BCST 16(R12), Z2, Z2
	KXNORW      K0, K0, K3
	WIDE_AXIS64(0, Block_X)
	WIDE_AXIS64(1, Block_Y)
	WIDE_AXIS64(2, Block_Z)
	KMOVB       K3, (R11)
	INCQ        R11
	NEXT(8, loop)
	VZEROUPPER
	RET
