package dev.hashring.core;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import dev.hashring.api.TagRule;
import java.util.Map;

/** Hashes only a key's hash tag, if it has one. A {@code long} key never has a tag. */
record TaggedHash(HashFunction delegate, TagRule rule, char openDelimiter) implements HashFunction {
  @Override
  public String name() {
    return delegate.name();
  }

  @Override
  public int bits() {
    return delegate.bits();
  }

  @Override
  public boolean isWellMixed() {
    return delegate.isWellMixed();
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    return rule.hash(delegate, bytes, offset, length);
  }

  @Override
  public long hash(String key) {
    return key.indexOf(openDelimiter) < 0 ? delegate.hash(key) : HashFunction.super.hash(key);
  }

  @Override
  public long hash(long key) {
    return delegate.hash(key);
  }

  @Override
  public Map<String, ?> options() {
    return delegate.options();
  }

  @Override
  public HashFunction withOptions(Options options) {
    return new TaggedHash(delegate.withOptions(options), rule, openDelimiter);
  }
}
