//go:build !purego

// Go twin: multiplyStripsInGo in strips.go.

#include "textflag.h"

DATA bits<>+0(SB)/8, $0x3ff0000000000000  // 1.0
DATA bits<>+8(SB)/8, $0x7fffffffffffffff  // all but the sign
DATA bits<>+16(SB)/8, $0x7ff0000000000000 // exponent
DATA bits<>+24(SB)/8, $0x7fe0000000000000 // ofTwoOnes
GLOBL bits<>(SB), RODATA|NOPTR, $32

#define RE Y0
#define IM Y1
#define LASTX Y2
#define LASTY Y3
#define LASTH Y4
#define TOX Y5
#define TOY Y6
#define TOH Y7
#define ONE Y12

// func multiplyStripsAVX2(products *[2][lanes]float64, steps []Step, p *Vec)
TEXT ·multiplyStripsAVX2(SB), NOSPLIT, $0-40
	MOVQ         steps_base+8(FP), SI
	MOVQ         steps_len+16(FP), CX
	MOVQ         p+32(FP), DX
	VBROADCASTSD (DX), Y13
	VBROADCASTSD 8(DX), Y14
	VBROADCASTSD 16(DX), Y15
	VBROADCASTSD bits<>+0(SB), ONE
	VMOVAPD      ONE, RE
	VXORPD       IM, IM, IM
	VMOVAPD      IM, LASTX
	VMOVAPD      IM, LASTY
	VMOVAPD      IM, LASTH

step:
	SUBQ    $1, CX
	JLT     done
	VMOVUPD (SI), TOX
	VMOVUPD 32(SI), TOY
	VMOVUPD 64(SI), TOH
	VMOVUPD 96(SI), Y11
	ADDQ    $128, SI
	VSUBPD  Y13, TOX, TOX
	VSUBPD  Y14, TOY, TOY
	VSUBPD  Y15, TOH, TOH
	VMULPD  TOX, TOX, Y8
	VMULPD  TOY, TOY, Y9
	VMULPD  TOH, TOH, Y10
	VADDPD  Y9, Y8, Y8
	VADDPD  Y10, Y8, Y8
	VSQRTPD Y8, Y8
	VADDPD  Y8, TOH, TOH

	// The factor is Y8 + i·Y9, or 1 where no edge leads here.
	VMULPD    LASTX, TOX, Y8
	VMULPD    LASTY, TOY, Y9
	VMULPD    LASTH, TOH, Y10
	VADDPD    Y9, Y8, Y8
	VADDPD    Y10, Y8, Y8
	VMULPD    LASTX, TOY, Y9
	VMULPD    LASTY, TOX, Y10
	VSUBPD    Y10, Y9, Y9
	VBLENDVPD Y11, Y8, ONE, Y8
	VANDPD    Y11, Y9, Y9
	VMOVAPD   TOX, LASTX
	VMOVAPD   TOY, LASTY
	VMOVAPD   TOH, LASTH

	VMULPD RE, Y9, Y10
	VMULPD IM, Y9, Y9
	VMULPD RE, Y8, RE
	VMULPD IM, Y8, IM
	VSUBPD Y9, RE, RE
	VADDPD Y10, IM, IM
	TESTQ  $3, CX
	JNE    step

	VBROADCASTSD bits<>+8(SB), Y9
	VBROADCASTSD bits<>+16(SB), Y10
	VBROADCASTSD bits<>+24(SB), Y11
	VANDPD       Y9, RE, Y8
	VANDPD       Y9, IM, Y9
	VADDPD       Y9, Y8, Y8
	VANDPD       Y10, Y8, Y8
	VPSUBQ       Y8, Y11, Y8
	VMULPD       Y8, RE, RE
	VMULPD       Y8, IM, IM
	JMP          step

done:
	MOVQ    products+0(FP), DI
	VMOVUPD RE, (DI)
	VMOVUPD IM, 32(DI)
	VZEROUPPER
	RET
