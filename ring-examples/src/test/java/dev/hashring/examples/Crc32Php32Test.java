package dev.hashring.examples;

import dev.hashring.api.HashFunction;
import dev.hashring.tck.HashFunctionContract;

class Crc32Php32Test extends HashFunctionContract {
  @Override
  protected HashFunction newHash() {
    return new Crc32Php32();
  }
}
