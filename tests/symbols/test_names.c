/* The naming rules, on symbols alone. */
#include "support.h"

#include "symbols/names.h"

#include <stdlib.h>
#include <string.h>

static void assert_name(const char *symbol, bool may_be_fortran, const char *expected)
{
    char *name = name_from_symbol(symbol, may_be_fortran);
    assert_string_equal(name, expected);
    free(name);
}

static void clone_suffixes_go_and_others_stay(void **state)
{
    (void)state;
    assert_name("relax.constprop.0.isra.0", false, "relax");
    assert_name("relax.part.12.cold", false, "relax");
    assert_name("relax.lto_priv.0", false, "relax");
    assert_name("relax.llvm.1234567", false, "relax");
    assert_name("nested.3", false, "nested");
    assert_name("relax._omp_fn.2.cold", false, "relax._omp_fn.2");
    assert_name("_ZN4Mesh6refineEi._omp_fn.0", false, "Mesh::refine._omp_fn.0");
    assert_name("_ZN4Mesh6refineEi@plt", false, "Mesh::refine@plt");
    assert_name(".omp_outlined..3", false, ".omp_outlined..3");
    assert_name("runtime.clone", false, "runtime.clone");
}

static void cxx_names_lose_their_noise(void **state)
{
    (void)state;
    assert_name("_ZN9LAMMPS_NS9PairLJCut7computeEii", false, "LAMMPS_NS::PairLJCut::compute");
    assert_name("_ZNK4Mesh4nameB5cxx11Ev", false, "Mesh::name");
    assert_name("_ZN12_GLOBAL__N_14stepEv", false, "step");
    assert_name("_ZZNK4Mesh4walkEiENKUldE0_clEd", false, "Mesh::walk::{lambda}");
    assert_name("_ZZ4mainENKUlT_E_clIiEEDaS_", false, "main::{lambda}");
    assert_name("_ZltIiEbT_S0_", false, "operator< <int>");
    assert_name("_ZNKSt8functionIFviEEclEi", false, "std::function<void (int)>::operator()");
    assert_name("_ZNSt6vectorIdSaIdEE5clearEv", false,
                "std::vector<double, std::allocator<double>>::clear");
    assert_name("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc", false,
                "std::basic_string<...>::append");
    assert_name("_Znot_mangled", false, "_Znot_mangled");
}

static void very_long_cxx_names_are_demangled(void **state)
{
    (void)state;
    char symbol[4000];
    char *end = stpcpy(symbol, "_Z6kernelI");
    for (int i = 0; i < 300; i++)
        end = stpcpy(end, "8Argument");
    stpcpy(end, "Evv");
    assert_name(symbol, false, "kernel<...>");
}

static void rust_names_lose_their_hashes_and_escapes(void **state)
{
    (void)state;
    assert_name("_ZN1w5count17h6ecb8a6a5cd2611bE", false, "w::count");
    assert_name("_ZN1w5count17h6ecb8a6a5cd2611bE.llvm.123", false, "w::count");
    assert_name("_ZN35_$LT$w..Grid$u20$as$u20$w..Step$GT$4step17hf82997315196447cE", false,
                "<w::Grid as w::Step>::step");
    assert_name("_RNvCs15kBYyAo9fc_7mycrate7example", false, "mycrate::example");
    assert_name("_Rest", false, "_Rest");
}

static void only_what_is_surely_fortran_is_undone(void **state)
{
    (void)state;
    assert_name("__mesh_MOD_refine", false, "refine");
    assert_name("__mesh_MOD_refine.constprop.0", false, "refine");
    assert_name("refine_", true, "refine");
    assert_name("refine_", false, "refine_");
    assert_name("Refine_", true, "Refine_");
    assert_name("__hash_MOD_PRIME", false, "__hash_MOD_PRIME");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clone_suffixes_go_and_others_stay),
        cmocka_unit_test(cxx_names_lose_their_noise),
        cmocka_unit_test(very_long_cxx_names_are_demangled),
        cmocka_unit_test(rust_names_lose_their_hashes_and_escapes),
        cmocka_unit_test(only_what_is_surely_fortran_is_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
