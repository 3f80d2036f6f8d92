#include "textflag.h"

// These are skipWordsToOdd and skipWordsToName, for 64 bytes at a time.
// SI is the data, DI the index, and DX the last index at which all loads are in bounds.

#define SPREAD(byte, X, Y) \
	VMOVD        byte, X \
	VPBROADCASTB X, Y

// FIRST adds to DI the place of the first set byte in Y4 and then Y5.
#define FIRST \
	VPMOVMSKB Y4, AX \
	VPMOVMSKB Y5, BX \
	SHLQ      $32, BX \
	ORQ       BX, AX \
	BSFQ      AX, AX \
	ADDQ      AX, DI

// ODD sets the bytes of Y that are below a space, or a backslash before a "u".
#define ODD(at, Y) \
	VMOVDQU  at(SI)(DI*1), Y6 \
	VPMINUB  Y6, Y0, Y \
	VPCMPEQB Y6, Y, Y \
	VPCMPEQB Y6, Y1, Y6 \
	VPCMPEQB at+1(SI)(DI*1), Y2, Y7 \
	VPAND    Y6, Y7, Y7 \
	VPOR     Y7, Y, Y

// func skipVectorsToOdd(b []byte) int
TEXT ·skipVectorsToOdd(SB), NOSPLIT, $0-32
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), DX
	SUBQ $65, DX
	MOVL $0x1f, AX
	SPREAD(AX, X0, Y0)
	MOVL $0x5c, AX
	SPREAD(AX, X1, Y1)
	MOVL $0x75, AX
	SPREAD(AX, X2, Y2)
	MOVQ $-64, DI

next:
	ADDQ   $64, DI
	CMPQ   DI, DX
	JGT    done
	ODD(0, Y4)
	ODD(32, Y5)
	VPOR   Y4, Y5, Y6
	VPTEST Y6, Y6
	JZ     next
	FIRST

done:
	VZEROUPPER
	MOVQ DI, ret+24(FP)
	RET

// NAME sets the bytes of Y at which the name's first and last letters and a closing quote line up.
#define NAME(at, Y) \
	VPCMPEQB at+1(SI)(DI*1), Y0, Y \
	VPCMPEQB at(CX)(DI*1), Y1, Y6 \
	VPCMPEQB at+1(CX)(DI*1), Y2, Y7 \
	VPAND    Y6, Y, Y \
	VPAND    Y7, Y, Y

// func skipVectorsToName(b []byte, last int, first, final byte) int
TEXT ·skipVectorsToName(SB), NOSPLIT, $0-48
	MOVQ    b_base+0(FP), SI
	MOVQ    b_len+8(FP), DX
	MOVQ    last+24(FP), CX
	SUBQ    $65, DX
	SUBQ    CX, DX
	ADDQ    SI, CX
	MOVBLZX first+32(FP), AX
	SPREAD(AX, X0, Y0)
	MOVBLZX final+33(FP), AX
	SPREAD(AX, X1, Y1)
	MOVL    $0x22, AX
	SPREAD(AX, X2, Y2)
	MOVQ    $-64, DI

next:
	ADDQ   $64, DI
	CMPQ   DI, DX
	JGT    done
	NAME(0, Y4)
	NAME(32, Y5)
	VPOR   Y4, Y5, Y6
	VPTEST Y6, Y6
	JZ     next
	FIRST

done:
	VZEROUPPER
	MOVQ DI, ret+40(FP)
	RET
