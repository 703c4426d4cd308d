package dev.hashring.core.cache;

import java.io.IOException;
import java.io.InputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Loads its own copy of this package, in which each {@link Safeguard}'s method returns at once
 * while that safeguard is disabled. So the product needs no switches for tests.
 */
final class SafeguardClassLoader extends ClassLoader {
  private static final String PACKAGE = Safeguard.class.getPackageName() + ".";

  SafeguardClassLoader() {
    super(SafeguardClassLoader.class.getClassLoader());
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith(PACKAGE)) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    return loaded != null ? loaded : findClass(name);
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      new ClassReader(in).accept(createVisitor(name.substring(PACKAGE.length()), writer), 0);
      byte[] bytes = writer.toByteArray();
      return defineClass(name, bytes, 0, bytes.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private static ClassVisitor createVisitor(String className, ClassVisitor next) {
    return new ClassVisitor(Opcodes.ASM9, next) {
      @Override
      public MethodVisitor visitMethod(
          int access, String name, String descriptor, String signature, String[] exceptions) {
        return new MethodVisitor(
            api, super.visitMethod(access, name, descriptor, signature, exceptions)) {
          @Override
          public void visitCode() {
            super.visitCode();
            for (Safeguard safeguard : Safeguard.values()) {
              if (safeguard.method.equals(className + "." + name)) {
                insertReturn(mv, safeguard, Type.getReturnType(descriptor));
              }
            }
          }
        };
      }
    };
  }

  private static void insertReturn(MethodVisitor method, Safeguard safeguard, Type returnType) {
    String owner = Type.getInternalName(Safeguard.class);
    Label original = new Label();
    method.visitFieldInsn(Opcodes.GETSTATIC, owner, safeguard.name(), "L" + owner + ";");
    method.visitMethodInsn(Opcodes.INVOKEVIRTUAL, owner, "isDisabled", "()Z", false);
    method.visitJumpInsn(Opcodes.IFEQ, original);
    switch (safeguard.replacement) {
      case TRUE -> method.visitInsn(Opcodes.ICONST_1);
      case FALSE -> method.visitInsn(Opcodes.ICONST_0);
      case ZERO -> method.visitInsn(Opcodes.LCONST_0);
      case NULL -> method.visitInsn(Opcodes.ACONST_NULL);
      case FIRST_ARGUMENT -> method.visitVarInsn(Opcodes.ALOAD, 1);
      case NOTHING -> {}
    }
    method.visitInsn(returnType.getOpcode(Opcodes.IRETURN));
    method.visitLabel(original);
    method.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
    method.visitInsn(Opcodes.NOP);
  }
}
