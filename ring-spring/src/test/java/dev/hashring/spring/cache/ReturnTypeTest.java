package dev.hashring.spring.cache;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ReturnTypeTest {
  interface Result<T> {}

  record Page<E>(List<E> items) implements Result<E> {}

  static final class Longs extends ArrayList<Long> {
    private static final long serialVersionUID = 1;
  }

  interface Repository<T> {
    T inherited();

    @SuppressWarnings({"TypeParameterShadowing", "TypeParameterUnusedInFormals"})
    <T extends Comparable<T>> T shadowing();
  }

  interface Methods extends Repository<Long> {
    int primitive();

    void nothing();

    List<? extends Number> wildcard();

    Iterable<Long> iterable();

    Map<Long, Set<String>> nested();

    List<Long>[] array();

    CompletableFuture<Optional<Long>> wrappedTwice();

    Page<Long> page();

    Result<Long> subclass();

    Result<?> any();
  }

  static Stream<Arguments> listMatchingAndMismatchingValues() {
    return Stream.of(
        arguments("inherited", 1L, 1),
        arguments("primitive", 1, null),
        arguments("wildcard", Arrays.asList(1, null, 2.0), List.of(1, "2")),
        arguments("wildcard", new Longs(), Set.of()),
        arguments("iterable", Set.of(1L), List.of(1)),
        arguments("nested", Map.of(1L, Set.of("a")), Map.of(1L, Set.of(2))),
        arguments("nested", null, Map.of("1", Set.of())),
        arguments("array", new List<?>[] {List.of(1L)}, new List<?>[] {List.of(1)}),
        arguments("wrappedTwice", Optional.of(1L), Optional.of("1")),
        arguments("page", new Page<>(List.of(1L)), new Page<>(List.of("1"))),
        arguments("subclass", new Page<>(List.of(1L)), new Page<>(List.of("1"))),
        arguments("any", new Page<>(List.of("1")), "1"),
        arguments("shadowing", "1", List.of()));
  }

  @ParameterizedTest
  @MethodSource("listMatchingAndMismatchingValues")
  void checksValueAgainstTypeArguments(String method, Object matching, Object mismatching)
      throws Exception {
    ReturnType type = getReturnType(method);
    type.checkValue(matching);
    assertThatThrownBy(() -> type.checkValue(mismatching))
        .isInstanceOf(ClassCastException.class)
        .hasMessageContaining("where the method now returns");
  }

  @Test
  void acceptsNullForVoidMethod() throws Exception {
    ReturnType type = getReturnType("nothing");
    assertThatNoException().isThrownBy(() -> type.checkValue(null));
  }

  private static ReturnType getReturnType(String method) throws NoSuchMethodException {
    return new ReturnType(Methods.class.getMethod(method), Methods.class);
  }
}
