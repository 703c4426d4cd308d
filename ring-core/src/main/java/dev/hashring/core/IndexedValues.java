package dev.hashring.core;

import java.util.AbstractList;
import java.util.RandomAccess;

/**
 * An immutable list of a ring's values, stored as member indexes, which are cheaper to write than
 * references.
 */
final class IndexedValues<T> extends AbstractList<T> implements RandomAccess {
  private final Object[] values;
  private final char[] memberIndexes;

  IndexedValues(Object[] values, char[] memberIndexes) {
    this.values = values;
    this.memberIndexes = memberIndexes;
  }

  @Override
  @SuppressWarnings("unchecked")
  public T get(int index) {
    return (T) values[memberIndexes[index]];
  }

  @Override
  public int size() {
    return memberIndexes.length;
  }
}
