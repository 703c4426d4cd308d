package com.example.fnv;

import com.google.auto.service.AutoService;
import dev.hashring.api.HashFunction;

/** The 64-bit FNV-1a hash. */
@AutoService(HashFunction.class)
public final class Fnv1a implements HashFunction {
  @Override
  public String name() {
    return "fnv1a";
  }

  @Override
  public int bits() {
    return 64;
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    long hash = 0xCBF29CE484222325L;
    for (int i = offset; i < offset + length; i++) {
      hash = (hash ^ Byte.toUnsignedLong(bytes[i])) * 0x100000001B3L;
    }
    return hash;
  }
}
