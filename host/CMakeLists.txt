target_sources(mvnsim PRIVATE
  c/errors.cpp
  c/functions.cpp
  check/cpu_check.cpp
  check/outcome_check.cpp
  distributions/algebra.cpp
  distributions/batch.cpp
  distributions/batch_factors.cpp
  distributions/chunks.cpp
  distributions/conditional.cpp
  distributions/covariance.cpp
  distributions/factor_scores.cpp
  distributions/given_factor.cpp
  distributions/low_rank.cpp
  distributions/moments.cpp
  distributions/normal.cpp
  distributions/normal_model.cpp
  distributions/program_builder.cpp
  distributions/spectrum.cpp
  distributions/student.cpp
  distributions/sums.cpp
  distributions/wishart.cpp
  inference/box_cox.cpp
  inference/box_cox_likelihood.cpp
  inference/components.cpp
  inference/em.cpp
  inference/fit.cpp
  inference/independence.cpp
  inference/joint_statistics.cpp
  inference/missing_cells.cpp
  inference/normality.cpp
  inference/null_laws.cpp
  inference/outliers.cpp
  inference/quantile_plots.cpp
  inference/repair.cpp
  inference/rows.cpp
  inference/summary.cpp
  inference/transforms.cpp
  integration/box.cpp
  integration/expect.cpp
  integration/interval.cpp
  integration/probability.cpp
  integration/quadrature.cpp
  integration/risk.cpp
  integration/sobol.cpp
  integration/tilting.cpp
  integration/truncated.cpp
  integration/unseen.cpp
  integration/upper_tail.cpp
  runtime/array.cpp
  runtime/cuda_loader.cpp
  runtime/dense.cpp
  runtime/device.cpp
  runtime/measure.cpp
  studies/clt.cpp
  studies/kolmogorov.cpp
  studies/outcomes.cpp
  studies/parent.cpp
  studies/parent_law.cpp
  studies/parent_model.cpp
  studies/rates.cpp
  studies/replicate_data.cpp
  studies/replicates.cpp
  studies/sample_program.cpp
  studies/statistics.cpp
  studies/table_sources.cpp
  studies/tails.cpp
  studies/tally.cpp)

# Everything below uses only the library's public interface.

if(MVNSIM_COMMAND OR MVNSIM_PYTHON)
  add_library(mvnsim_results STATIC results/clt_json.cpp results/fields.cpp)
  target_link_libraries(mvnsim_results PUBLIC mvnsim mvnsim_options nlohmann_json::nlohmann_json)
endif()
if(MVNSIM_PYTHON)
  add_subdirectory(python)
endif()
if(NOT MVNSIM_COMMAND)
  return()
endif()

add_library(mvnsim_reference STATIC bench/cases.cpp bench/matrix_workloads.cpp bench/workload.cpp check/reference.cpp
                                    check/family_trials.cpp check/reference_analysis.cpp check/reference_matrices.cpp
                                    check/reference_variates.cpp check/self_check.cpp)
target_link_libraries(mvnsim_reference PUBLIC mvnsim mvnsim_options Boost::headers)

add_library(mvnsim_io STATIC
  io/array_writer.cpp
  io/cells.cpp
  io/input_file.cpp
  io/names.cpp
  io/npy_header.cpp
  io/npy_table.cpp
  io/number_style.cpp
  io/output_file.cpp
  io/plain_lines.cpp
  io/signals.cpp
  io/table.cpp
  io/text_layout.cpp
  io/text_sample.cpp
  io/text_table.cpp
  io/triangle.cpp)
target_include_directories(mvnsim_io SYSTEM PUBLIC ${CSV_INCLUDE_DIR})
target_link_libraries(mvnsim_io PUBLIC mvnsim mvnsim_options
                                PRIVATE ${CSV_LIBRARY} FastFloat::fast_float fmt::fmt OpenMP::OpenMP_CXX)

add_library(mvnsim_cluster STATIC
  cluster/checkpoint.cpp
  cluster/encoding.cpp
  cluster/identity.cpp
  cluster/launcher.cpp
  cluster/ledger.cpp
  cluster/partial_file.cpp
  cluster/schedule.cpp
  cluster/shards.cpp
  cluster/study_runner.cpp
  cluster/team.cpp)
target_link_libraries(mvnsim_cluster PUBLIC mvnsim_io nlohmann_json::nlohmann_json
                                     PRIVATE Boost::headers fmt::fmt ${CMAKE_DL_LIBS})
mvnsim_precompile(mvnsim_cluster <chrono> <fmt/format.h> <nlohmann/json.hpp>)

add_executable(mvnsim_cli
  cli/algebra.cpp
  cli/analysis_grammar.cpp
  cli/bench.cpp
  cli/check.cpp
  cli/clt.cpp
  cli/clt_results.cpp
  cli/clt_run.cpp
  cli/components.cpp
  cli/data_file.cpp
  cli/diagnostics.cpp
  cli/estimates.cpp
  cli/fit.cpp
  cli/info.cpp
  cli/job.cpp
  cli/logpdf.cpp
  cli/main.cpp
  cli/merge.cpp
  cli/options.cpp
  cli/output.cpp
  cli/parameters.cpp
  cli/parents.cpp
  cli/plot.cpp
  cli/repair.cpp
  cli/report.cpp
  cli/sample.cpp
  cli/setup.cpp
  cli/simulation_grammar.cpp
  cli/statistics.cpp
  cli/study.cpp
  cli/study_file.cpp
  cli/terminal.cpp
  cli/transforms.cpp
  cli/variable_names.cpp
  cli/wishart.cpp)
target_link_libraries(mvnsim_cli PRIVATE mvnsim_cluster mvnsim_reference CLI11::CLI11 fmt::fmt mvnsim_results
                                         tomlplusplus::tomlplusplus)
mvnsim_precompile(mvnsim_cli <chrono> <fmt/format.h> <nlohmann/json.hpp>)
set_target_properties(mvnsim_cli PROPERTIES OUTPUT_NAME mvnsim)
if(MVNSIM_HAS_CUDA)
  add_dependencies(mvnsim_cli mvnsim_cuda)
endif()
if(MVNSIM_MPI AND MPI_CXX_FOUND)
  add_library(mvnsim_mpi MODULE cluster/mpi_transport.cpp)
  target_link_libraries(mvnsim_mpi PRIVATE mvnsim_options MPI::MPI_CXX)
  set_target_properties(mvnsim_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(mvnsim_cli mvnsim_mpi)
endif()
