package dev.hashring.store.redis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Options;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import dev.hashring.store.redis.transport.ServerAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.exceptions.JedisDataException;

class RedisErrorsTest {
  private final RedisErrors errors =
      new RedisErrors(
          "n1",
          new RedisSettings("redis://localhost", new Options("store", Map.of("prefix", "a:"))),
          () -> new ServerAddress("localhost", 6379));

  @Test
  void missingImportedKeySetSuggestsRestoreBeforeReseed() {
    StoreException failure = translateReply("LOSTMARKS the imported-key set is missing");
    assertEquals(List.of(Action.NONE, Action.RESEED), getActions(failure));
    assertEquals("n1", failure.hints().get(1).argument());
  }

  @Test
  void nonStringKeySuggestsVerify() {
    assertEquals(List.of(Action.VERIFY), getActions(translateReply("FOREIGN not a string")));
  }

  @ParameterizedTest
  @CsvSource({
    "EVICTION allkeys-lru could evict the value, : CONFIG SET maxmemory-policy noeviction$",
    "NOPERM no permissions, : ACL SETUSER \"default\" \"~a:\\*\"( \\+\\w+)+$"
  })
  void messageEndsWithServerCommand(String reply, String expectedPattern) {
    String message = translateReply(reply).getMessage();
    assertTrue(message.matches(".*" + expectedPattern), message);
  }

  @Test
  void unknownAuthCommandDoesNotLeakPassword() {
    StoreException failure = translateReply("ERR unknown command 'AUTH', with args: 'hunter2'");
    assertFalse(failure.getMessage().contains("hunter2"));
    assertNull(failure.getCause());
  }

  private StoreException translateReply(String reply) {
    return errors.translateErrorReply(new JedisDataException(reply));
  }

  private static List<Action> getActions(StoreException failure) {
    return failure.hints().stream().map(RemediationHint::action).toList();
  }
}
