package dev.hashring.store.redis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.store.redis.transport.ServerAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisSettingsTest {
  private static final Options OPTIONS =
      new Options("store", Map.of("passwordEnv", "DATA", "sentinelPasswordEnv", "SENTINEL"))
          .withVariables(name -> name + "-secret");

  @Test
  void parsesSentinelAddress() {
    RedisSettings settings =
        new RedisSettings("rediss-sentinel://app@s_1:5000,[::1]:5001,s3/4#shop-a", OPTIONS);
    assertEquals(
        List.of(
            new ServerAddress("s_1", 5000),
            new ServerAddress("::1", 5001),
            new ServerAddress("s3", 26_379)),
        settings.sentinel.sentinels());
    assertEquals("shop-a", settings.sentinel.primaryName());
    assertEquals("SENTINEL-secret", settings.sentinel.password());
    assertEquals("DATA-secret", settings.transport.password());
    assertEquals("app", settings.transport.user());
    assertEquals(4, settings.transport.database());
    assertTrue(settings.transport.tls());
    assertFalse((settings.sentinel + " " + settings.transport).contains("secret"));
  }

  @Test
  void plainAddressAcceptsSettingsOfSentinelNodes() {
    assertNull(new RedisSettings("redis://host", OPTIONS).sentinel);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "redis-sentinel://a:1,b:2",
        "redis-sentinel://a:1,b:2#",
        "redis-sentinel://a:1,#shop",
        "redis-sentinel://a:0#shop",
        "redis-sentinel://a:1,b:65536#shop",
        "redis-sentinel://#shop",
        "redis-sentinel://a#shop/2",
        "redis-sentinel://:secret@a#shop",
        "redis-sentinel://a?password=secret#shop",
        "redis://a:1,b:2",
        "redis://a#shop"
      })
  void rejectsMalformedAddressWithoutQuotingIt(String address) {
    SettingException failure =
        assertThrows(SettingException.class, () -> new RedisSettings(address, OPTIONS));
    assertEquals("address", failure.setting());
    assertFalse(failure.getMessage().contains("secret"));
  }
}
