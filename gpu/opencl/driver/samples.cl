// Samples of any type and layout, as engine/core/codec.hpp codes them.

long sample_index(struct Audio audio, long row, long frame) {
    const long rows =
        audio.packed ? (row >> 2) * audio.row_stride + (row & 3) : row * audio.row_stride;
    return audio.base + rows + ((frame - audio.origin) & audio.mask) * audio.frame_stride;
}

#if DOUBLES
#define FROM_DOUBLE_BITS as_double
#define TO_DOUBLE_BITS as_ulong
#else
// The device may have no doubles, and its caller may still keep audio in them.
#define FROM_DOUBLE_BITS from_double_bits
#define TO_DOUBLE_BITS to_double_bits

float from_double_bits(ulong bits) {
    const int exponent = bits >> 52 & 0x7FF;
    const ulong one = 1UL << 52, fraction = bits & (one - 1);
    const float size = exponent == 0x7FF && fraction != 0
                           ? NAN
                           : ldexp(convert_float_rte(one | fraction), exponent - 1075);
    return bits >> 63 ? -size : size;
}

ulong to_double_bits(float value) {
    const ulong bits = as_uint(value), exponent = bits >> 23 & 0xFF, sign = bits >> 31 << 63;
    if (exponent == 0) return sign;
    return sign | (exponent == 0xFF ? 0x7FF : exponent + 896) << 52 | (bits & 0x7FFFFF) << 29;
}
#endif

int from_g711(int code, bool mu) {
    code ^= mu ? 0x7F : 0x55;
    const int segment = code >> 4 & 7, level = code & 15, biased = (level * 8 + 0x84) << segment;
    const int size = mu ? biased - 0x84 : segment == 0 ? level * 16 + 8 : biased;
    return code >= 0x80 ? size : -size;
}

uchar to_g711(int sample, bool mu) {
    const int size = min((sample < 0 ? ~sample : sample) + (mu ? 0x84 : 0), 0x7FFF);
    const int segment = max(24 - (int)clz(size), 0);
    const int level = size >> (!mu && segment == 0 ? 4 : segment + 3) & 15;
    return ((sample < 0 ? 0 : 0x80) | segment << 4 | level) ^ (mu ? 0x7F : 0x55);
}

int bytes_of(int type) {
    if (type == FLOAT64) return 8;
    if (type == FLOAT32 || type == INT32 || type == UINT32) return 4;
    return type == INT8 || type == UINT8 || type >= MULAW ? 1 : 2;
}

ulong load_bits(global const uchar* memory, int bytes, long index) {
    return bytes == 4   ? ((global const uint*)memory)[index]
           : bytes == 2 ? ((global const ushort*)memory)[index]
           : bytes == 1 ? memory[index]
                        : ((global const ulong*)memory)[index];
}

void store_bits(global uchar* memory, int bytes, long index, ulong bits) {
    if (bytes == 4) {
        ((global uint*)memory)[index] = bits;
    } else if (bytes == 2) {
        ((global ushort*)memory)[index] = bits;
    } else if (bytes == 1) {
        memory[index] = bits;
    } else {
        ((global ulong*)memory)[index] = bits;
    }
}

uint offset_bit(int type) {
    return type == UINT8 || type == UINT16 || type == UINT32 ? 0x80000000U : 0;
}

real load_sample(global const uchar* memory, struct Audio audio, long row, long frame) {
    const long index = sample_index(audio, row, frame);
    const int type = audio.type;
    if (type == FLOAT32) return ((global const float*)memory)[index];
    if (type == FLOAT16) return vload_half(0, (global const half*)memory + index);
    const int bytes = bytes_of(type);
    const ulong bits = load_bits(memory, bytes, index);
    if (type == FLOAT64) return FROM_DOUBLE_BITS(bits);
    if (type == BFLOAT16) return as_float((uint)bits << 16);
    if (type >= MULAW) return from_g711(bits, type == MULAW) * (real)0x1p-15F;
    return as_int((uint)bits << (32 - 8 * bytes) ^ offset_bit(type)) * (real)0x1p-31F;
}

// Silent outside `heard`, and the mean of `mixed` rows.
real load_mixed(global const uchar* memory, struct Audio audio, struct Span heard, uint mixed,
                long row, long frame) {
    if (!holds(heard, frame)) return 0;
    real sum = 0;
    for (uint i = 0; i < mixed; ++i) {
        const real sample = load_sample(memory, audio, row + i, frame);
        sum = i == 0 ? sample : sum + sample;
    }
    return mixed > 1 ? sum / mixed : sum;
}

// A float that rounds to fewer bits as the value itself would.
float to_round(real value) {
#if DOUBLES
    const float cut = convert_float_rtz(value);
    return as_float(as_uint(cut) | (cut != value));
#else
    return value;
#endif
}

int to_integer(real value, int bits) {
    const int most = (int)((1U << (bits - 1)) - 1);
    return isnan(value) ? 0
                        : clamp(convert_int_sat_rte(value * (1U << (bits - 1))), -most - 1, most);
}

void store_sample(global uchar* memory, struct Audio audio, long row, long frame, real value) {
    const long index = sample_index(audio, row, frame);
    const int type = audio.type, bytes = bytes_of(type);
    ulong bits;
    if (type == FLOAT32) {
        bits = as_uint((float)value);
    } else if (type == FLOAT64) {
        bits = TO_DOUBLE_BITS(value);
    } else if (type == FLOAT16) {
        const float held = isnan(value) ? NAN : clamp(to_round(value), -65504.0F, 65504.0F);
        vstore_half_rte(held, 0, (global half*)memory + index);
        return;
    } else if (type == BFLOAT16) {
        const uint whole = as_uint(to_round(value));
        bits = isnan(value) ? 0x7FC0 : (whole + 0x7FFF + (whole >> 16 & 1)) >> 16;
    } else {
        const int sample = to_integer(value, type >= MULAW ? 16 : 8 * bytes);
        bits = type >= MULAW ? to_g711(sample, type == MULAW)
                             : sample ^ offset_bit(type) >> (32 - 8 * bytes);
    }
    store_bits(memory, bytes, index, bits);
}

void store_faded(global uchar* memory, struct Audio audio, struct Crossfade fade, long row,
                 long frame, real value) {
    value = sanitized(value);
    if (fade.fades) {
        const long at = frame - fade.begin;
        const real t = at <= 0 ? 0 : at >= fade.frames ? 1 : (real)at / fade.frames;
        const real gain = t * t * (3 - 2 * t);
        value = fade.second ? load_sample(memory, audio, row, frame) + value * gain
                            : value * (1 - gain);
    }
    store_sample(memory, audio, row, frame, value);
}
