package dev.hashring.core.cache;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.platform.commons.support.ReflectionSupport;

/** Shows that the simulated tests need each of the protocol's safeguards. */
class SafeguardTest {
  private static final ClassLoader LOADER = new SafeguardClassLoader();

  @RegisterExtension final CapturedLog log = new CapturedLog();

  @ParameterizedTest
  @EnumSource
  void testsFailWhileSafeguardIsDisabled(Safeguard safeguard) throws Exception {
    List<Method> tests =
        Stream.of(
                LoadScenarioTest.class,
                RingChangeScenarioTest.class,
                FailureScenarioTest.class,
                SimulationTest.class)
            .flatMap(testClass -> Stream.of(testClass.getDeclaredMethods()))
            .filter(test -> test.isAnnotationPresent(FailsWithout.class))
            .filter(
                test -> List.of(test.getAnnotation(FailsWithout.class).value()).contains(safeguard))
            .toList();
    assertFalse(tests.isEmpty());
    Method disable =
        LOADER.loadClass(Safeguard.class.getName()).getDeclaredMethod("disableOnly", String.class);
    ReflectionSupport.invokeMethod(disable, null, safeguard.name());
    for (Method test : tests) {
      Class<?> testClass = LOADER.loadClass(test.getDeclaringClass().getName());
      Method copy = testClass.getDeclaredMethod(test.getName());
      assertThrows(
          AssertionError.class,
          () -> ReflectionSupport.invokeMethod(copy, ReflectionSupport.newInstance(testClass)),
          test.getName());
    }
  }
}
