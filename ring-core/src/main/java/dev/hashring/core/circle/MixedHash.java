package dev.hashring.core.circle;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import java.util.Map;

/** Applies the SplitMix64 finalizer to a 32-bit or poorly mixed hash, to fill all 64 bits. */
record MixedHash(HashFunction delegate, long mask) implements HashFunction {
  static HashFunction wrapIfWeak(HashFunction hash) {
    return hash.bits() == Long.SIZE && hash.isWellMixed()
        ? hash
        : new MixedHash(hash, -1L >>> (Long.SIZE - hash.bits()));
  }

  @Override
  public String name() {
    return delegate.name();
  }

  @Override
  public int bits() {
    return Long.SIZE;
  }

  @Override
  public boolean isWellMixed() {
    return true;
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    return SplitMix.mix(delegate.hash(bytes, offset, length) & mask);
  }

  @Override
  public long hash(String key) {
    return SplitMix.mix(delegate.hash(key) & mask);
  }

  @Override
  public long hash(long key) {
    return SplitMix.mix(delegate.hash(key) & mask);
  }

  @Override
  public Map<String, ?> options() {
    return delegate.options();
  }

  @Override
  public HashFunction withOptions(Options options) {
    return new MixedHash(delegate.withOptions(options), mask);
  }
}
