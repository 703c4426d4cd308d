package dev.hashring.api.internal;

import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;

import org.junit.jupiter.api.Test;

class ObjectPoolTest {
  private final ObjectPool<Object> pool = new ObjectPool<>(Object::new);

  @Test
  void reusesReleasedObject() {
    var first = pool.acquire();
    first.release();
    assertSame(first.value(), pool.acquire().value());
  }

  @Test
  void doesNotShareObjectInUse() {
    var first = pool.acquire();
    assertNotSame(first.value(), pool.acquire().value());
  }
}
