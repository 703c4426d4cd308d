package com.example.fnv;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.HashFunction;
import dev.hashring.tck.HashFunctionContract;
import org.junit.jupiter.api.Test;

class Fnv1aTest extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Fnv1a();
  }

  @Test
  void matchesReferenceVector() {
    assertEquals(0x85944171F73967E8L, newHash().hash("foobar"));
  }
}
